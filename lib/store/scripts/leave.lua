#!lua flags=allow-oom
-- uses: members
removeMember(takeText())
