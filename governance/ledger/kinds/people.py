WORDING = {
    "member.invited": "{actor} invited {person} as {role}",
    "member.added": "{person} joined as {role}",
    "member.changed": "{actor} changed the role of {person}",
}
