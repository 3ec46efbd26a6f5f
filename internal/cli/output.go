package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

// print writes value under --json, and otherwise the page that human fills.
func (a *app) print(ctx context.Context, value any, human func(*page)) error {
	p := a.newPage(os.Stdout)
	if !a.json {
		human(p)
	} else if err := encode(&p.buf, value); err != nil {
		return err
	}
	return a.write(ctx, p.buf.Bytes())
}

func encode(to *bytes.Buffer, value any) error {
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// list is items, as a JSON list even if empty.
func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

// write puts exact bytes on standard output.
func (*app) write(ctx context.Context, output []byte) error {
	err := writeStdout(ctx, output)
	if errors.Is(err, syscall.EPIPE) {
		return exitCode(exitError) // The reader has had enough, as with "| head".
	}
	return err
}

func writeStdout(ctx context.Context, output []byte) error {
	if len(output) == 0 {
		return nil
	}
	_, err := unlessInterrupted(ctx, func() (int, error) { return os.Stdout.Write(output) })
	return err
}

// unlessInterrupted stops waiting for a call that may block for ever.
func unlessInterrupted[T any](ctx context.Context, call func() (T, error)) (T, error) {
	var result, none T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = call()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// remark writes to standard error, with or without --json.
func (a *app) remark(human func(*page)) {
	p := a.newPage(os.Stderr)
	human(p)
	fmt.Fprint(os.Stderr, p.buf.String())
}

func (a *app) warn(message string) {
	if a.heed != nil {
		a.heed(message)
		return
	}
	a.remark(func(p *page) { p.linef("%s %s", yellow("warning:"), message) })
}

// adapterName marks the manifests of packets that were printed.
const adapterName = "cli"

// toStdout is a transport that has delivered once all is on standard output:
// the packet's text or, under --json, what asJSON makes of the packet.
func (a *app) toStdout(mode charter.Mode, asJSON func(charter.Packet) any) charter.Transport {
	return charter.NewTransport(charter.Capabilities{Adapter: adapterName, Mode: mode}, func(ctx context.Context, p charter.Packet) error {
		if stdoutClosed() {
			return errors.New("standard output is closed; send it to a pipe or a file")
		}
		var output bytes.Buffer
		if !a.json {
			output.WriteString(p.Text)
		} else if err := encode(&output, asJSON(p)); err != nil {
			return err
		}
		return writeStdout(ctx, output.Bytes())
	})
}

// printList prints items as a table, or as an object with one list of that name.
func printList[T any](ctx context.Context, a *app, name string, items []T, row func(T, int) []cell) error {
	if len(items) == 0 && !a.json {
		a.remark(func(p *page) { p.linef("No %s.", name) })
	}
	return a.print(ctx, map[string][]T{name: list(items)}, func(p *page) { p.table("", lo.Map(items, row)) })
}
