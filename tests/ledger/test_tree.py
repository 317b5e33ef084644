from governance.ledger.proofs import tree
from tests.support.ledgers import grow

LEAVES = [bytes([number]) for number in range(34)]
READ = grow(LEAVES)
ROOTS = [tree.Frontier.load(size, READ).root for size in range(len(LEAVES) + 1)]
WRONG = bytes(32)


def spoiled(proof):
    yield [*proof, WRONG]
    for index in range(len(proof)):
        yield [*proof[:index], *proof[index + 1 :]]
        yield [*proof[:index], WRONG, *proof[index + 1 :]]


def test_every_leaf_is_proven_and_no_other():
    for size, root in enumerate(ROOTS):
        for position in range(size):
            leaf, proof = LEAVES[position], tree.inclusion_proof(position, size, READ)
            assert tree.includes(leaf, position, size, proof, root)
            assert not tree.includes(b"other", position, size, proof, root)
            assert not tree.includes(leaf, position + 1, size, proof, root)
            assert not any(tree.includes(leaf, position, size, other, root) for other in spoiled(proof))


def test_every_earlier_tree_is_proven_and_no_other():
    for size, root in enumerate(ROOTS):
        for old in range(size + 1):
            proof = tree.consistency_proof(old, size, READ)
            assert tree.extends(old, ROOTS[old], size, root, proof)
            assert not tree.extends(old, WRONG, size, root, proof)
            assert not any(tree.extends(old, ROOTS[old], size, root, other) for other in spoiled(proof))
    assert not tree.extends(5, ROOTS[5], 4, ROOTS[4], [])


def test_a_proof_reads_a_logarithm_of_the_tree():
    asked = []
    size = 10**9 + 7
    tree.inclusion_proof(12345, size, lambda nodes: asked.append(nodes) or dict.fromkeys(nodes, WRONG))
    assert len(asked) == 1
    assert len(asked[0]) <= 2 * size.bit_length()
