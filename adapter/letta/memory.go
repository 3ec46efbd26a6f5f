package letta

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/tools"
)

// MemoryBytes is the most that a snapshot can take. A run's budget can lower it.
const MemoryBytes = 60_000

// Letta allows 20,000 characters in a memory file, and 65,536 in all. With equal
// shares, no mix of old and new files is over the second limit.
const (
	memoryFiles = 4
	pieceBytes  = 16_200
)

// Letta trims a file, so each piece of the snapshot sits between two tags.
const (
	pieceOpening = "<text>\n"
	pieceClosing = "</text>"
	description  = "Shared documents, kept current by Charter"
)

// systemPrompt must end as it does, for [escaper].
var systemPrompt = tools.Push.Instructions() + `

Your standing documents follow, as one packet in up to four memory files. The tags between one <text> and the next are no part of any document. Do not edit these files.

{CORE_MEMORY}` + "\r"

// escaper keeps a text from changing on its way into the prompt. Letta turns a
// carriage return in a file into a newline, and then puts the memory in place
// with JavaScript's replaceAll, to which $$ is a dollar, and $' is what follows
// the placeholder: here, a carriage return.
var escaper = strings.NewReplacer("$$", "$$$$", "$&", "$$&", "$`", "$$`", "$'", "$$'", "$\r", "$$$'", "\r", "$'")

// memory is the agent's memory files, as a [resident.Surface]. A replacement
// that fails may leave a mix, which no model is given: a failure ends the turn.
type memory struct {
	agent *agent
	// text is the snapshot that was last written, and compiled its place in the prompt.
	text, compiled string
}

func (m *memory) Adapter() string { return adapter }

func (m *memory) Limit() int { return MemoryBytes }

// Load returns "" if someone else has changed the files.
func (m *memory) Load(ctx context.Context) (string, error) {
	prompt, err := m.compile(ctx, true)
	if err != nil || !strings.Contains(prompt, m.compiled) {
		return "", err
	}
	return m.text, nil
}

func (m *memory) Replace(ctx context.Context, text string) error {
	pieces, err := split(text)
	if err != nil {
		return err
	}
	var blocks []string
	for i := range memoryFiles {
		name := fmt.Sprint("charter-", i+1)
		cmd := command{Type: "delete_memory_file", AgentID: m.agent.id, Path: name + ".md"}
		if i < len(pieces) {
			cmd.Type = "write_memory_file"
			cmd.Content = fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n%s%s%s\n", name, description, pieceOpening, escaper.Replace(pieces[i]), pieceClosing)
			blocks = append(blocks, fmt.Sprintf("<%s>\n<description>%s</description>\n%s%s%s\n</%[1]s>", name, description, pieceOpening, pieces[i], pieceClosing))
		}
		if _, err := m.agent.call(ctx, cmd); err != nil {
			return err
		}
	}
	// Without this, the model would get the new text beside the old.
	prompt, err := m.compile(ctx, false)
	if err != nil {
		return err
	}
	compiled := strings.Join(blocks, "\n\n")
	if !strings.Contains(prompt, compiled) {
		return errors.New("the prompt that Letta compiled does not hold the snapshot as it was written; use Letta Code 0.34.98 with --backend local, and leave the agent's system prompt as it is")
	}
	m.text, m.compiled = text, compiled
	return nil
}

func (m *memory) compile(ctx context.Context, dryRun bool) (string, error) {
	f, err := m.agent.call(ctx, command{Type: "conversation_recompile", ConversationID: conversation, Body: parameters{AgentID: m.agent.id, DryRun: dryRun}})
	return f.Result, err
}

// split cuts text into pieces that fit the files once they are escaped. As far
// as the later files have room, it cuts between documents, or else between lines.
func split(text string) (pieces []string, err error) {
	for left := memoryFiles - 1; text != ""; left-- {
		if left < 0 {
			return nil, fmt.Errorf("%w: the snapshot has so many dollar signs and carriage returns to escape that it does not fit; lower the run's budget", charter.ErrBudget)
		}
		end := longestPiece(text)
		for _, boundary := range []string{"\n=== charter:", "\n"} {
			at := strings.LastIndex(text[:end], boundary) + 1
			if end < len(text) && at > 0 && escapedSize(text[at:]) <= left*(pieceBytes-utf8.UTFMax) {
				end = at
				break
			}
		}
		pieces, text = append(pieces, text[:end]), text[end:]
	}
	return pieces, nil
}

func longestPiece(text string) int {
	for end := min(len(text), pieceBytes); ; {
		over := escapedSize(text[:end]) - pieceBytes
		if over <= 0 && (end == len(text) || utf8.RuneStart(text[end])) {
			return end
		}
		end -= max(over/2, 1)
	}
}

func escapedSize(text string) int { return len(escaper.Replace(text)) }

// explainBudget says why raising the run's budget may not help.
func explainBudget(err error) error {
	if errors.Is(err, charter.ErrBudget) {
		return fmt.Errorf("%w (whatever the budget, a Letta agent's memory takes %d bytes)", err, MemoryBytes)
	}
	return err
}
