// The server never sees a fragment, so it is handed to the frame here.
const frame = document.querySelector("iframe");

function showFragment() {
  frame.contentWindow.location.replace(frame.src + (location.hash || "#"));
}

if (location.hash) showFragment();
addEventListener("popstate", showFragment);
