"""The one way in for every action: gather the facts, ask the policy, record the answer."""
