package agents

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/samber/lo"
)

// serverName is what the hooks know Charter's tools by.
const serverName = "charter"

// A Server says what a program's settings hold under the name of Charter's MCP server.
type Server int

// The states of that entry.
const (
	NoServer Server = iota
	// SharedServer acts as the run of the hooks.
	SharedServer
	// SeparateServer is an entry that a user wrote, and that is left alone.
	SeparateServer
)

// A serverPart is the part of the settings that has a program start charter mcp.
type serverPart interface {
	part
	state(text string) (Server, error)
	// in returns the same part for another file.
	in(file string) serverPart
}

type serverEntry struct {
	Command string   `json:"command" toml:"command"`
	Args    []string `json:"args" toml:"args"`
}

const hooksFlag = "--hooks"

func serverOf(program string) serverEntry {
	return serverEntry{Command: "charter", Args: []string{"mcp", hooksFlag, program}}
}

// stateOf judges an entry that exists, by its arguments.
func stateOf(args []string) Server {
	shared := slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, hooksFlag) })
	return lo.Ternary(shared, SharedServer, SeparateServer)
}

type jsonServer struct {
	jsonFile
	entry serverEntry
}

const jsonServers = "mcpServers"

func jsonStateOf(entry node) Server {
	if !entry.exists() {
		return NoServer
	}
	return stateOf(lo.Map(entry.get("args").children(), func(arg node, _ int) string { return arg.text() }))
}

func (s jsonServer) in(file string) serverPart {
	s.path = file
	return s
}

func (s jsonServer) state(text string) (Server, error) {
	root, err := s.parse(text)
	return jsonStateOf(root.get(jsonServers).get(serverName)), err
}

func (s jsonServer) add(text string) (string, error) {
	return s.edit(text, func(root node) error {
		servers, err := root.ensure(jsonServers, json.RawMessage("{}"))
		if err == nil {
			_, err = servers.ensure(serverName, encode(s.entry))
		}
		return err
	})
}

func (s jsonServer) remove(text string) (string, error) {
	return s.edit(text, func(root node) error {
		root.drop(func(member node) bool {
			return member.name == jsonServers && member.drop(func(entry node) bool { return entry.name == serverName && jsonStateOf(entry) == SharedServer })
		})
		return nil
	})
}

// A tomlServer edits lines, because no library keeps a TOML file's comments. The
// parser then confirms that nothing else has changed.
type tomlServer struct {
	path  string
	entry serverEntry
}

const tomlTable = "[mcp_servers." + serverName + "]"

func (s tomlServer) file() string { return s.path }

func (s tomlServer) in(file string) serverPart { return tomlServer{file, s.entry} }

// parseTOML returns the state of Charter's entry, and all the other settings.
func parseTOML(text string) (state Server, others map[string]any, err error) {
	var known struct {
		Servers map[string]serverEntry `toml:"mcp_servers"`
	}
	others = map[string]any{}
	if err := toml.Unmarshal([]byte(text), &others); err != nil {
		return NoServer, nil, invalidTOML(err)
	}
	if err := toml.Unmarshal([]byte(text), &known); err != nil {
		return NoServer, nil, invalidTOML(err)
	}
	if entry, ok := known.Servers[serverName]; ok {
		state = stateOf(entry.Args)
	}
	servers, _ := others["mcp_servers"].(map[string]any)
	if delete(servers, serverName); len(servers) == 0 {
		delete(others, "mcp_servers")
	}
	return state, others, nil
}

func invalidTOML(err error) error {
	cause := strings.TrimPrefix(err.Error(), "toml: ")
	if at, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := at.Position()
		cause = fmt.Sprintf("line %d: %s", line, cause)
	}
	return fmt.Errorf("it is not valid TOML (%s)", cause)
}

func (tomlServer) state(text string) (Server, error) {
	state, _, err := parseTOML(text)
	return state, err
}

// rewrite applies change if the entry is in the state from. A file with no final
// newline stays so.
func rewrite(text string, from, to Server, change func(string) string) (string, error) {
	state, others, err := parseTOML(text)
	if err != nil || state != from {
		return text, err
	}
	changed := ""
	if text == "" || strings.HasSuffix(text, "\n") {
		changed = change(text)
	} else {
		changed = strings.TrimSuffix(change(text+"\n"), "\n")
	}
	if state, after, err := parseTOML(changed); err != nil || state != to || !reflect.DeepEqual(others, after) {
		return "", errors.New("its MCP servers are written inline, and only tables like " + tomlTable + " can be edited")
	}
	return changed, nil
}

func (s tomlServer) add(text string) (string, error) {
	return rewrite(text, NoServer, SharedServer, func(text string) string {
		// Codex gives a server only the variables that it names.
		passed := []string{"CHARTER_CONSUMER", "CHARTER_RUN", "CHARTER_STORE", "PGPASSWORD"}
		return fmt.Sprintf("%s%s\ncommand = %s\nargs = %s\nenv_vars = %s\n",
			lo.Ternary(text == "", "", text+"\n"), tomlTable, encode(s.entry.Command), encode(s.entry.Args), encode(passed))
	})
}

func (tomlServer) remove(text string) (string, error) {
	header := regexp.MustCompile(`^\s*\[+\s*(["']?mcp_servers["']?\s*\.\s*["']?` + serverName + `["']?\s*[\].])?`)
	return rewrite(text, SharedServer, NoServer, func(text string) string {
		var kept []string
		ours, offset := false, 0
		for line := range strings.Lines(text) {
			before := text[:offset]
			offset += len(line)
			if match := header.FindStringSubmatch(line); match != nil && !endsInsideValue(before) {
				if ours = match[1] != ""; ours && lo.LastOrEmpty(kept) == "\n" {
					kept = kept[:len(kept)-1]
				}
			}
			if content := strings.TrimSpace(line); !ours || (content == "" || content[0] == '#') && !endsInsideValue(before) {
				kept = append(kept, line)
			}
		}
		return strings.Join(kept, "")
	})
}

// endsInsideValue reports whether the first lines of a valid file stop within a
// string or an array, where the next can only look like a header or a comment.
func endsInsideValue(lines string) bool {
	return toml.Unmarshal([]byte(lines), new(map[string]any)) != nil
}
