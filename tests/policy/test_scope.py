import dataclasses

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rorqual.model.records import Offer, Seed
from rorqual.model.settings import Settings
from rorqual.model.vocabulary import Reason, Role
from rorqual.policy.scope import Roots, Scope

pytestmark = [pytest.mark.every_python, pytest.mark.lowest_versions]


def test_a_seed_that_is_a_public_suffix_holds_the_sites_under_it():
    roots = Roots([Seed("http://ac.uk/"), Seed("http://ann.github.io/")])
    hosts = ["www.ox.ac.uk", "bbc.co.uk", "www.ann.github.io", "bob.github.io"]
    assert [roots.contain(f"http://{host}/", host, "domain") for host in hosts] == [True, False, True, False]


URLS = st.builds(
    "{}://{}/{}".format,
    st.sampled_from(["http", "https"]),
    st.sampled_from(["a.test", "a.test:81", "w.a.test", "b.test"]),
    st.text("xy/?", max_size=5),
)


@given(URLS, URLS)
def test_each_scope_holds_the_one_before_and_exclude_beats_all(seed, url):
    def accepts(settings):
        return Scope(settings, Roots([Seed(seed)])).refusal(Offer(url, "page", "link", 1)) is None

    scopes = [Settings(scope=name, avoid_traps=False) for name in ("page", "prefix", "host", "domain", "any")]
    verdicts = list(map(accepts, scopes))
    assert verdicts == sorted(verdicts)
    assert (verdicts[0], verdicts[-1]) == (False, True)
    assert not any(accepts(dataclasses.replace(each, allow=("*",), exclude=("http*",))) for each in scopes)


@pytest.mark.parametrize("breadth", ["page", "prefix", "host", "domain", "any"])
@pytest.mark.parametrize(
    "options", [{}, {"exclude": ("*.png",)}, {"allow": ("*.png",)}, {"outside_links": True}, {"depth": 0}]
)
def test_a_refusal_of_a_whole_host_is_that_of_each_of_its_urls(breadth, options):
    seed = "http://site.test/docs/"
    scope = Scope(Settings(scope=breadth, assets=False, **options), Roots([Seed(seed)]))
    for host in ("site.test", "www.site.test", "other.test"):
        for role, reason in ((Role.PAGE, Reason.LINK), (Role.ASSET, Reason.ASSET)):
            offers = [Offer(f"http://{host}/{path}", role, reason, 1, 0, seed) for path in ("a", "docs/b", "c.png")]
            if refusal := scope.refusal_of_host(offers[0]):
                assert [scope.placed(offer) for offer in offers] == [(offer, refusal) for offer in offers]
            else:
                assert options or (role == Role.PAGE and (host != "other.test" or breadth == "any"))
