from email import policy

from hypothesis import given
from hypothesis import strategies as st

from governance.policy import addresses


@given(st.from_regex(addresses.PLAIN, fullmatch=True))
def test_the_short_cut_reads_an_address_as_the_full_parser_does(text):
    header = policy.default.header_factory("To", text)
    assert not header.defects
    assert addresses.parse(text) == [
        addresses.Address(one.display_name, one.addr_spec) for one in header.addresses
    ]
