package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
)

const (
	// filesOfAKind is how many documents a large checkout has, and how many source files.
	filesOfAKind = 10_000
	filesRead    = 200
)

// The names of successive files lie in different folders.
func documentName(i int) string {
	return fmt.Sprintf("docs/area%02d/topic%02d/page%d.md", i%25, i/25%20, i)
}
func sourceName(i int) string { return fmt.Sprintf("src/part%02d/pkg%02d/file%d.go", i%25, i/25%20, i) }

// code returns Go source of about the size of a document.
func code(seed int) string {
	var text strings.Builder
	text.WriteString("package pkg\n")
	for n := 0; text.Len() < documentSize; n++ {
		fmt.Fprintf(&text, "\n// Step%[1]d_%[2]d adds up.\nfunc Step%[1]d_%[2]d(values []int) (sum int) {\n"+
			"\t// Note %[2]d: \n\tfor _, v := range values {\n\t\tsum += v * %[1]d%[2]d\n\t}\n\treturn sum\n}\n", seed, n)
	}
	return text.String()
}

// busySession returns a session that has read documents and source files alike, in a large checkout.
func busySession(ctx context.Context, b *bench, dir string) (*session, error) {
	program, err := b.buildCharter(ctx)
	c := checkout(dir)
	for i := 0; i < filesOfAKind && err == nil; i++ {
		err = errors.Join(c.add(documentName(i), prose(i, documentSize)), c.add(sourceName(i), code(i)))
	}
	if err == nil {
		err = c.create(ctx)
	}
	if err != nil {
		return nil, err
	}
	s, err := startSession(ctx, c, program)
	for i := 0; i < filesRead && err == nil; i++ {
		_, err = s.read(ctx, nameOf(i))
	}
	return s, errors.Join(err, c.settle(ctx))
}

// nameOf takes documents and source files by turns.
func nameOf(i int) string {
	if i%2 == 0 {
		return documentName(i / 2)
	}
	return sourceName(i / 2)
}

func measureLarge(ctx context.Context, b *bench, dir string) ([]row, error) {
	s, err := busySession(ctx, b, dir)
	if err != nil {
		return nil, err
	}
	run, err := s.runID(ctx)
	if err != nil {
		return nil, err
	}
	// counting gives each of a side's turns a number, so that each can take another file.
	counting := func(name string, take func(ctx context.Context, turn int) (float64, error)) side {
		turn := -1
		return side{name, func(ctx context.Context) (float64, error) { turn++; return take(ctx, turn) }}
	}
	check := timing("check", func(ctx context.Context) error {
		_, err := s.run(ctx, "", s.program, "check", run)
		return err
	})
	sides := []side{
		counting("checkAfterSave", func(ctx context.Context, turn int) (float64, error) {
			if err := s.save(documentName(filesOfAKind-1-turn), prose(filesOfAKind+turn, documentSize)); err != nil {
				return 0, err
			}
			return check.take(ctx)
		}),
		counting("readHooks", func(ctx context.Context, turn int) (float64, error) { return s.read(ctx, nameOf(filesRead+turn)) }),
		counting("editSourceHooks", func(ctx context.Context, turn int) (float64, error) {
			return s.edit(ctx, sourceName(turn%(filesRead/2)), "// Note 1: ")
		}),
		counting("editDocumentHooks", func(ctx context.Context, turn int) (float64, error) {
			return s.edit(ctx, documentName(turn%(filesRead/2)), "## Section 2\n\n")
		}),
		counting("shellHooks", func(ctx context.Context, _ int) (float64, error) {
			return s.shell(ctx, "go test ./src/part01/...", "ok  \texample.com/src/part01/pkg00\t0.012s\n")
		}),
		counting("searchHooks", func(ctx context.Context, turn int) (float64, error) {
			name := sourceName(filesRead + turn)
			text, err := os.ReadFile(s.path(name))
			if err != nil {
				return 0, err
			}
			found := strings.Split(string(text), "\n")[3]
			return s.shell(ctx, fmt.Sprintf("grep -rnF '%s' src", found), fmt.Sprintf("%s:4:%s\n", name, found))
		}),
	}
	figures, err := takeTurns(ctx, b.turns*2, append(sides, timing("git status", s.status))...)
	if err != nil {
		return nil, err
	}
	var rows []row
	for i, side := range sides {
		rows = append(rows, row{side.name + "VsGitStatus", figures[i], figures[len(sides)], "ms", atMost(1.5, 0.5)})
	}
	rows[0].goal = atMost(1.5, 1)
	return rows, nil
}

func (s *session) runID(ctx context.Context) (string, error) {
	out, err := s.run(ctx, "", s.program, "runs", "--json")
	if err != nil {
		return "", err
	}
	var list struct{ Runs []struct{ RequestID string } }
	if err := json.Unmarshal([]byte(out), &list); err != nil || len(list.Runs) != 1 {
		return "", errors.Join(fmt.Errorf("the session is not the only run: %s", out), err)
	}
	return list.Runs[0].RequestID, nil
}
