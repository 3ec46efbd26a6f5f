package doctest

import (
	"errors"
	"fmt"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"
)

const module = "github.com/charter/charter"

// A goCommand is a call of the go tool, as if from the repository's root.
type goCommand struct {
	verb     string
	patterns []string          // of this module's packages, as paths
	flags    map[string]string // with the argument that follows each
}

func parseGo(args []string) goCommand {
	c := goCommand{verb: args[0], flags: map[string]string{}}
	for i, arg := range args {
		if strings.HasPrefix(arg, "-") {
			name, value, joined := strings.Cut(strings.TrimLeft(arg, "-"), "=")
			c.flags[name] = lo.Ternary(joined, value, lo.NthOrEmpty(args, i+1))
		} else if rest, ours := strings.CutPrefix(arg, module); ours {
			rest, _, _ = strings.Cut(rest, "@")
			c.patterns = append(c.patterns, "."+rest)
		} else if arg == "." || strings.HasPrefix(arg, "./") {
			c.patterns = append(c.patterns, arg)
		}
	}
	return c
}

// checkGo finds the packages, tests and flags that a call of the go tool names.
func checkGo(args []string) error {
	c := parseGo(args)
	if !strings.Contains(goHelp(), "\t"+c.verb+" ") {
		return fmt.Errorf("go has no command %s", c.verb)
	}
	var folders []*folder
	for _, pattern := range c.patterns {
		found := sources().matching(path.Join(c.flags["C"], pattern))
		if len(found) == 0 {
			return fmt.Errorf("no package is at %s", pattern)
		}
		if (c.verb == "run" || c.verb == "install") && !slices.ContainsFunc(found, func(f *folder) bool { return f.isProgram }) {
			return fmt.Errorf("no program is at %s", pattern)
		}
		folders = append(folders, found...)
	}
	if len(folders) == 0 {
		folders = sources().matching(".")
	}
	return errors.Join(c.checkFlags(folders), c.checkNames(folders, "run", "Test"), c.checkNames(folders, "bench", "Benchmark"), c.checkNames(folders, "fuzz", "Fuzz"))
}

func (t tree) matching(pattern string) []*folder {
	prefix, below := strings.CutSuffix(pattern, "...")
	return lo.Values(lo.PickBy(t, func(dir string, _ *folder) bool { return dir == pattern || below && strings.HasPrefix(dir+"/", prefix) }))
}

var (
	goHelp      = helpOn("")
	goBuildHelp = helpOn("build")
	goTestHelp  = helpOn("test", "testflag")
)

func helpOn(topics ...string) func() string {
	return sync.OnceValue(func() (all string) {
		for _, topic := range topics {
			all += string(lo.Must(exec.Command("go", strings.Fields("help "+topic)...).Output()))
		}
		return all
	})
}

func (c goCommand) checkFlags(folders []*folder) error {
	help := goBuildHelp()
	if c.verb == "test" {
		help += goTestHelp()
	}
	for name := range c.flags {
		quoted := regexp.QuoteMeta(name)
		declaration := regexp.MustCompile(`flag\.\w+\((&[\w.]+, )?"` + quoted + `"`)
		if !regexp.MustCompile(`\s-`+quoted+`\s`).MatchString(help) &&
			!slices.ContainsFunc(folders, func(f *folder) bool { return declaration.MatchString(f.text.String()) }) {
			return fmt.Errorf("go %s has no flag -%s there", c.verb, name)
		}
	}
	return nil
}

// checkNames wants a test of that kind for each alternative in the flag's pattern.
func (c goCommand) checkNames(folders []*folder, flag, kind string) error {
	top, _, _ := strings.Cut(c.flags[flag], "/")
	if top == "" || top == "^$" {
		return nil
	}
	tests := lo.FlatMap(folders, func(f *folder, _ int) []string { return f.tests })
	for alternative := range strings.SplitSeq(top, "|") {
		pattern, err := regexp.Compile(alternative)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(tests, func(name string) bool { return strings.HasPrefix(name, kind) && pattern.MatchString(name) }) {
			return fmt.Errorf("no %s matches %s", kind, alternative)
		}
	}
	return nil
}
