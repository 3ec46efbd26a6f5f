package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// documents returns the corpus's files by path or, without one, a stand-in of like size.
func (b *bench) documents() (map[string]string, error) {
	files := map[string]string{}
	if b.corpus == "" {
		log.Println("With no -corpus and no CHARTER_CORPUS, made-up documents stand in.")
		for i := range 194 {
			files[fmt.Sprintf("%d/%d.md", i%40, i)] = prose(i, 1000+i*i*5/4)
		}
		return files, nil
	}
	docs := os.DirFS(filepath.Join(b.corpus, "docs"))
	err := fs.WalkDir(docs, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(docs, name)
		files[name] = string(content)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("the corpus in %s: %w", b.corpus, err)
	}
	return files, nil
}

// A checkout is a git repository in which programs are run.
type checkout string

// newCheckout commits copies of the files under docs/. No two have the same text.
func newCheckout(ctx context.Context, dir string, files map[string]string, copies int) (checkout, error) {
	c := checkout(dir)
	for name, text := range files {
		for i := range copies {
			file, content := path.Join("docs", name), text
			if i > 0 {
				file, content = path.Join("docs", fmt.Sprint("copy", i), name), fmt.Sprintf("%s\nCopy %d.\n", text, i)
			}
			if err := c.add(file, content); err != nil {
				return "", err
			}
		}
	}
	return c, c.create(ctx)
}

func (c checkout) add(name, text string) error {
	if err := os.MkdirAll(filepath.Dir(c.path(name)), 0o777); err != nil {
		return err
	}
	return os.WriteFile(c.path(name), []byte(text), 0o666)
}

// create makes a repository of the files that are there.
func (c checkout) create(ctx context.Context) error {
	return cmp.Or(c.git(ctx, "init", "-q", "-b", "main"), c.commit(ctx))
}

// commit has git pack nothing in the background, which would take a core.
func (c checkout) commit(ctx context.Context) error {
	return cmp.Or(c.git(ctx, "add", "-A"), c.git(ctx, strings.Fields("-c gc.auto=0 -c user.name=Author -c user.email=author@example.com commit -qm Work")...))
}

func (c checkout) git(ctx context.Context, args ...string) error {
	_, err := c.run(ctx, "", "git", args...)
	return err
}

func (c checkout) status(ctx context.Context) error { return c.git(ctx, "status") }

// settling outlasts the time for which Charter reads a saved file at every look.
const settling = 3500 * time.Millisecond

// settle waits until neither side takes any file for new.
func (c checkout) settle(ctx context.Context) error {
	// Git, too, reads files again while they are as new as its index.
	time.Sleep(time.Second)
	defer time.Sleep(settling)
	return c.status(ctx)
}

// run returns what a program prints. No variable leads it to another store or repository.
func (c checkout) run(ctx context.Context, stdin, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stderr = string(c), strings.NewReader(stdin), &stderr
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "CHARTER_") || strings.HasPrefix(variable, "GIT_")
	}), "GIT_CONFIG_GLOBAL="+os.DevNull)
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", cmd, err, &stderr)
	}
	return string(out), nil
}

// build compiles a program as a release does. The package lies in the module at dir.
func (b *bench) build(ctx context.Context, dir, pkg string) (string, error) {
	program := filepath.Join(b.dir, path.Base(pkg))
	cmd := exec.CommandContext(ctx, "go", "build", "-C", dir, "-o", program, pkg)
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("building %s, which has to be done from internal/bench: %w", pkg, err)
	}
	return program, nil
}

func (b *bench) buildCharter(ctx context.Context) (string, error) {
	return b.build(ctx, "../..", "./cmd/charter")
}
