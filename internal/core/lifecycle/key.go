package lifecycle

import (
	"encoding/json"
	"errors"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/text"
	"github.com/charter/charter/internal/text/pack"
	"github.com/charter/charter/store/record"
)

// fingerprint is the same for a repeat, whoever makes it and however long that would wait.
// A request with no key needs none.
func (req Request) fingerprint(caps record.Capabilities) string {
	if req.Key == "" {
		return ""
	}
	req.Wait, req.Runner = false, ""
	return text.Hash(string(lo.Must(json.Marshal(req))) + string(lo.Must(json.Marshal(caps))))
}

// earlier finds the run that has the request's key. The error says why that cannot be
// handed out again. A repeat brings only the first packet, so the run must have no more.
func (o *opening) earlier(l *ledger.Ledger) (run record.RunState, found bool, err error) {
	if o.req.Key == "" {
		return run, false, nil
	}
	switch run, found = l.RunWithKey(o.req.Consumer, o.req.Key); {
	case !found:
	case run.Progress.RequestSHA256 != o.req.fingerprint(o.caps):
		err = check.Errorf(record.ErrInvalid, "the key %q started run %s from another request; give each start a key of its own", run.Key, run.ID)
	case run.Phase != record.Open:
		err = check.Errorf(record.ErrEnded, "the key %q started run %s, which has ended (%s); for a new run, give another key", run.Key, run.ID, run.Phase)
	case run.Progress.Steps > 1 || run.Progress.Verdicts > 0:
		err = check.Errorf(record.ErrTakenOver, "the key %q started run %s, which is under way; pick that up by its id", run.Key, run.ID)
	}
	return run, found, err
}

// repeat takes an earlier run in place of the planned one, and returns its first packet.
func (o *opening) repeat(l *ledger.Ledger, run record.RunState) (*record.Packet, error) {
	m, err := l.Manifest(run, "")
	if err != nil {
		return nil, err
	}
	first, kept := l.PacketOf(m)
	if !kept {
		return nil, check.Damaged("run %s lacks its first packet", run.ID)
	}
	p := &record.Packet{Text: first, Manifest: m}
	if p.Texts, err = textsOf(p); err != nil {
		return nil, check.Damaged("the first packet of run %s does not fit its manifest (%v)", run.ID, err)
	}
	l.Renew(run)
	o.run, o.first = run, nil
	return p, nil
}

// textsOf takes a first packet apart. That opens with a block for each entry but those of files.
func textsOf(p *record.Packet) (texts []string, err error) {
	blocks, err := pack.Parse(p.Text)
	if err != nil {
		return nil, err
	}
	for _, e := range p.Manifest.Entries {
		switch {
		case e.Form == record.FormFile || e.Form == record.FormGlimpse:
			texts = append(texts, "")
		case len(blocks) == 0:
			return nil, errors.New("it has too few parts")
		default:
			texts, blocks = append(texts, blocks[0].Body), blocks[1:]
		}
	}
	return texts, nil
}
