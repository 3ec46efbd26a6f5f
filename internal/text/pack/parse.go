package pack

import (
	"errors"
	"strings"
)

// Parse returns the blocks that Render made packet from. Anything that Render
// could not have returned is an error.
func Parse(packet string) ([]Block, error) {
	first, _, _ := strings.Cut(packet, "\n")
	marker, ok := strings.CutSuffix(first, opening)
	if !ok || len(marker) != len(usualMarker) {
		return nil, errors.New("not a packet: the opening line is missing")
	}
	inner, ok := strings.CutSuffix(packet, "\n"+marker+closing+"\n")
	if !ok {
		return nil, errors.New("the packet is incomplete: it does not end with its closing line")
	}
	var blocks []Block
	for _, part := range strings.Split(inner, "\n"+marker)[1:] {
		heading, body, hasBody := strings.Cut(part, "\n")
		title, padded := strings.CutSuffix(heading, noNewline)
		if hasBody && !padded {
			body += "\n"
		}
		blocks = append(blocks, Block{Title: unquote(title), Body: body})
	}
	if Render(blocks) != packet {
		return nil, errors.New("the packet was altered: its framing does not fit its content")
	}
	return blocks, nil
}
