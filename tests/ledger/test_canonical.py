import rfc8785
from hypothesis import given, settings
from hypothesis import strategies as st

from governance.ledger import canonical

LARGEST = 2**53 - 1
plain = st.none() | st.booleans() | st.integers(-LARGEST, LARGEST) | st.floats(-LARGEST, LARGEST) | st.text()
keys = st.text() | st.text("ab_1")


@settings(max_examples=500)
@given(
    st.recursive(
        plain,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
        max_leaves=6,
    )
)
def test_the_quick_path_writes_what_the_reference_library_does(value):
    assert canonical.text(value) == rfc8785.dumps(value).decode()
