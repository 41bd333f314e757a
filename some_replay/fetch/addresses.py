"""Which addresses may be fetched from. The links come from strangers."""

import ipaddress
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv6Address

from some_replay.errors import UserError

# IPv6 ranges whose last 32 bits are an IPv4 address that a gateway will reach.
_CARRY_IPV4 = [ipaddress.ip_network(text) for text in ("::ffff:0:0/96", "64:ff9b::/96")]
# Not public, although some Python releases say that they are.
_SPECIAL = [ipaddress.ip_network(text) for text in ("192.0.0.0/24", "2002::/16", "3fff::/20")]
_IPV6_UNICAST = ipaddress.ip_network("2000::/3")


class AddressPolicy:
    def __init__(self, allowed: Sequence[str]) -> None:
        try:
            self._allowed = [ipaddress.ip_network(text, strict=False) for text in allowed]
        except ValueError as error:
            raise UserError(f"config.yaml, under allow_addresses: {error}.") from None

    def lists(self, text: str) -> bool:
        """Tells whether allow_addresses in config.yaml covers an address."""
        address = ipaddress.ip_address(text.partition("%")[0])
        return any(address in network for network in self._allowed)

    def permits(self, text: str) -> bool:
        """Tells whether an address is public, or allowed by config.yaml."""
        address: IPv4Address | IPv6Address = ipaddress.ip_address(text.partition("%")[0])
        if any(address in network for network in _CARRY_IPV4):
            address = IPv4Address(int(address) & 0xFFFFFFFF)
        if any(address in network for network in self._allowed):
            return True
        if address.version == 6 and address not in _IPV6_UNICAST:
            return False
        is_special = address.is_multicast or any(address in network for network in _SPECIAL)
        return address.is_global and not is_special
