import pytest

from rorqual.model.settings import Settings
from rorqual.policy.addresses import may_connect, network_of

pytestmark = [pytest.mark.every_python, pytest.mark.lowest_versions]
NETWORKS = {
    "public": "93.184.216.34 2606:2800:220:1::1 ::ffff:93.184.216.34 64:ff9b::5db8:d822 172.32.0.1",
    "loopback": "127.0.0.1 127.9.9.9 ::1 ::ffff:127.0.0.1",
    "private": "10.0.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 0.0.0.0 224.0.0.1 255.255.255.255 192.0.0.8 "
    ":: fe80::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::a00:1 64:ff9b::7f00:1 2002:a00:1:: ::7f00:1",
}


@pytest.mark.parametrize("network", NETWORKS)
def test_what_an_address_is(network):
    assert {address: network_of(address) for address in NETWORKS[network].split()} == dict.fromkeys(
        NETWORKS[network].split(), network
    )


@pytest.mark.parametrize(
    ("settings", "seed", "allowed"),
    [
        ({}, "public", "93.184.216.34"),
        ({}, "loopback", "93.184.216.34 127.0.0.2"),
        ({}, "this host", "93.184.216.34 127.0.0.2 10.1.2.3 169.254.0.9"),
        ({"allow_private": True}, "public", "93.184.216.34 127.0.0.2 10.1.2.3 169.254.0.9"),
        ({"allow_private_host": ("10.1.0.0/16", "other.test")}, "public", "93.184.216.34 10.1.2.3"),
        ({"allow_private_host": ("*.corp.test",)}, "public", "93.184.216.34 127.0.0.2 10.1.2.3 169.254.0.9"),
    ],
)
def test_the_guard(settings, seed, allowed):
    seeds = {"is_private_seed": seed == "this host", "has_loopback_seed": lambda: seed == "loopback"}
    addresses = ["93.184.216.34", "127.0.0.2", "10.1.2.3", "169.254.0.9"]
    assert [
        each for each in addresses if may_connect("wiki.corp.test:81", each, Settings(**settings), **seeds)
    ] == allowed.split()
