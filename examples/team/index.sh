#!/bin/sh
# Reads a packet, and lists the decisions in it that nothing supersedes.
echo '# Decisions in force'
echo
sed -n 's/^=== charter:[0-9a-f]* document \(decisions[^,]*\), version [0-9]* ([a-z ]*)$/- \1/p'
