// The server never sees a fragment, so it is handed to the frame here.
const frame = document.querySelector("iframe");

function showFragment() {
  frame.contentWindow.location.replace(frame.src + (location.hash || "#"));
}

// Not sooner, or two navigations of the frame would race.
addEventListener("load", () => location.hash && showFragment());
addEventListener("popstate", showFragment);
