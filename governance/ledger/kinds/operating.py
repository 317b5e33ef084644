WORDING = {
    "keys.rotated": "{actor} rotated the installation's {purpose} key",
    "keys.forgotten": "{actor} destroyed the installation's earlier {purpose} keys",
    "backup.restored": "{actor} restored the backup of {taken_at}",
    "action.restored": "{act} was restored as waiting, and may have been decided after the backup",
    "action.stranded": "{act} was restored unfinished, and may have run after the backup",
}
