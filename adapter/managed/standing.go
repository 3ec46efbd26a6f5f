package managed

import (
	"context"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

// surface takes snapshots for the next prompt. One has arrived only when the
// model has answered that.
type surface struct{ limit int }

func (surface) Adapter() string                       { return adapter }
func (s surface) Limit() int                          { return s.limit }
func (surface) Load(context.Context) (string, error)  { return "", nil }
func (surface) Replace(context.Context, string) error { return charter.ErrAcknowledgeLater }

// settings are all that decides which documents are resident, the run aside.
type settings struct {
	prompts, mandatory, required []string
	// everything says that a subscription asks for prompt-resident delivery.
	everything bool
}

func readSettings(ctx context.Context, c *charter.Charter, consumerID string) (s settings, err error) {
	consumer, err := c.Consumer(ctx, consumerID)
	if err != nil {
		return s, err
	}
	project, err := c.Project(ctx)
	if err != nil {
		return s, err
	}
	subscriptions, err := c.Subscriptions(ctx, consumerID)
	return settings{
		prompts: consumer.Prompts, mandatory: project.Mandatory,
		required:   lo.FilterMap(subscriptions, func(s charter.Subscription, _ int) (string, bool) { return s.DocumentSelector, s.Required }),
		everything: slices.ContainsFunc(subscriptions, func(s charter.Subscription) bool { return s.DeliveryMode == charter.PromptResident }),
	}, err
}

func (s settings) equal(t settings) bool {
	return slices.Equal(s.prompts, t.prompts) && slices.Equal(s.mandatory, t.mandatory) && slices.Equal(s.required, t.required) && s.everything == t.everything
}

// standing is what the system prompt holds of the last snapshot.
type standing struct {
	settings  settings
	documents map[string]struct{}
	// seq is the event up to which it is known to be current.
	seq int64
}

func alwaysGiven(e charter.Entry) bool {
	return e.Role == charter.RolePrompt || e.Role == charter.RoleMandatory || e.Role == charter.RoleWorkItem
}

// divide parts a snapshot after its last resident document. The two texts
// together are the packet.
func divide(p charter.Packet, s settings) (st standing, resident, rest string) {
	_, last, _ := lo.FindLastIndexOf(p.Manifest.Entries, func(e charter.Entry) bool {
		return e.Form != charter.FormNotice && (s.everything || alwaysGiven(e) || e.Role == charter.RoleAttached)
	})
	entries := p.Manifest.Entries[:last+1]
	end := 0
	for _, text := range lo.Compact(p.Texts[:last+1]) {
		// Each is quoted as whole lines, and no text holds a line of the packet's own.
		lines := "\n" + strings.TrimSuffix(text, "\n") + "\n"
		from := max(end-1, 0)
		end = from + strings.Index(p.Text[from:], lines) + len(lines)
	}
	ids := lo.Map(entries, func(e charter.Entry, _ int) string { return e.DocumentID })
	return standing{s, lo.Keyify(ids), p.Manifest.Seq}, p.Text[:end], p.Text[end:]
}

// outdated reports whether the system prompt needs a new snapshot. It asks the
// log, since news leaves out the run's own writes, and may postpone others'.
func (st *standing) outdated(ctx context.Context, c *charter.Charter, now settings, news *charter.Packet) (bool, error) {
	if !st.settings.equal(now) || slices.ContainsFunc(lo.FromPtr(news).Manifest.Entries, alwaysGiven) {
		return true, nil
	}
	events, err := c.Events(ctx, st.seq, 0)
	for _, e := range events {
		changes := e.NewVersion > 0 || e.What() == charter.EventSuperseded || e.What() == charter.EventReinstated
		if changes && lo.HasKey(st.documents, e.DocumentID) {
			return true, nil
		}
		st.seq = e.Seq
	}
	return false, err
}
