WORDING = {
    "bootstrap": "{actor} started {act} on the {rung} rung",
}
