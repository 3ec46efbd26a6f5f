// Package wire holds the bodies of a run's requests and replies, which the server
// and the client share. The doc tags go into the server's description.
package wire

import "github.com/charter/charter"

// RunnerHeader tells apart the runners that share a token, as NAME@STEP. STEP is the
// run's last delivery from before that runner picked it up.
const RunnerHeader = "Charter-Runner"

// A Carrier describes the transport at the client's end.
type Carrier struct {
	Adapter  string       `json:"adapter,omitempty" doc:"The name in manifests. By default, http."`
	Mode     charter.Mode `json:"mode,omitempty" enum:"task-boundary,pull,between-step,prompt-resident" doc:"By default, the run's own, and pull for a new run."`
	MaxBytes int          `json:"maxBytes,omitempty" minimum:"0" doc:"The most that one delivery carries. Refreshes bring the rest."`
	Texts    bool         `json:"texts,omitempty" doc:"Also give the text of each of the manifest's entries by itself."`
}

// A Failure says why a runner broke down.
type Failure struct {
	Reason string `json:"reason,omitempty"`
}

// A Delivery is a reply that may hold a packet.
type Delivery struct {
	RequestID string            `json:"requestId"`
	Packet    string            `json:"packet,omitempty" doc:"The text for the model. A refresh with no news has none."`
	Manifest  *charter.Manifest `json:"manifest,omitempty" doc:"Acknowledge its packetId once the runner has the packet."`
	Texts     []string          `json:"texts,omitempty" doc:"What the packet quotes for each entry of the manifest, if that was asked for."`
	Documents []charter.Merged  `json:"documents,omitempty" doc:"What a rebase merged."`
}

// A StartRequest is a [charter.Request].
type StartRequest struct {
	Carrier
	Consumer     string   `json:"consumer,omitempty" doc:"By default, the token's own."`
	WorkItem     string   `json:"workItem,omitempty" doc:"The work item that the run claims and relies on."`
	Next         bool     `json:"next,omitempty" doc:"Take the first ready work item that the consumer subscribes to. The manifest names it."`
	Wait         string   `json:"wait,omitempty" doc:"With next, how long to wait for one. The server may stop sooner." example:"30s"`
	SourceEvents []int64  `json:"sourceEvents,omitempty" doc:"The events that the run responds to."`
	Attach       []string `json:"attach,omitempty" doc:"Further documents for the packet."`
	Read         []string `json:"read,omitempty" doc:"The scopes that the run relies on; by default, all that its first packet gives."`
	Write        []string `json:"write,omitempty" doc:"The scopes that it may write; by default, whatever its consumer may."`
	Claim        []string `json:"claim,omitempty" doc:"The scopes to reserve."`
	Lease        string   `json:"lease,omitempty" doc:"How long claims last without a call." example:"30m"`
	Budget       int      `json:"budget,omitempty" doc:"The most bytes in a packet."`
	Instructions string   `json:"instructions,omitempty" doc:"Text that ends the packet, and is never cut."`
	Replaces     string   `json:"replaces,omitempty" doc:"A refused run that this one repeats. The packet holds the refusal."`
	Rewrites     []string `json:"rewrites,omitempty" doc:"The targets that the runner is going to replace, which the packet then has to hold."`
	Session      string   `json:"session,omitempty" doc:"Names the runner's conversation, which has one open run at most."`
	Parent       string   `json:"parent,omitempty" doc:"The run that delegated this work."`
	EndsWhenIdle bool     `json:"endsWhenIdle,omitempty" doc:"Abandon the run once it has made no call for the project's idle time."`
	Key          string   `json:"key,omitempty" doc:"Makes a retry safe: a repeat gets the same run, and its first packet again."`
}

// An Acknowledgement says that a packet arrived.
type Acknowledgement struct {
	PacketID string `json:"packetId" doc:"From the packet's manifest."`
}

// A RefreshRequest is [charter.RefreshOptions].
type RefreshRequest struct {
	Carrier
	Full   bool     `json:"full,omitempty" doc:"Send a snapshot, for a runner that has lost its context."`
	Read   []string `json:"read,omitempty" doc:"Replaces the run's declared read scopes."`
	Attach []string `json:"attach,omitzero" doc:"Documents to send unless the run holds them. That adds no assumption."`
	Budget int      `json:"budget,omitempty" doc:"The most bytes in this packet."`
	Pushed bool     `json:"pushed,omitempty" doc:"The runner did not ask, so its claims are not renewed."`
}

// A PullRequest is a [charter.Lookup].
type PullRequest struct {
	Carrier
	Target  string `json:"target" doc:"ID or ID#SPAN."`
	Version int    `json:"version,omitempty" doc:"By default, the current one."`
	Outline bool   `json:"outline,omitempty" doc:"Only the fields and headings, or the declarations."`
}

// Pulled is the reply to a [PullRequest].
type Pulled struct {
	charter.Excerpt
	Manifest charter.Manifest `json:"manifest" doc:"Acknowledge its packetId once the runner has the text."`
}

// A ClaimRequest names a scope to claim or release.
type ClaimRequest struct {
	Scope string `json:"scope"`
}

// A RebaseRequest is [charter.RebaseOptions].
type RebaseRequest struct {
	ManifestID string `json:"manifestId,omitempty" doc:"Replaces the manifest that the refused proposal named, once the runner has taken in later packets."`
}

// A Submission is a [charter.Proposal].
type Submission struct {
	Writes     []SubmittedWrite `json:"writes,omitempty"`
	Touched    []string         `json:"touched,omitempty" doc:"Paths that the run changed outside Charter."`
	Done       bool             `json:"done,omitempty" doc:"Also complete the run, with the summary as its report."`
	ItemDone   bool             `json:"itemDone,omitempty" doc:"Also complete the run's work item, and leave the run open for another."`
	Summary    string           `json:"summary,omitempty"`
	ManifestID string           `json:"manifestId,omitempty" doc:"The manifest that the proposal was made under. Later packets count as unseen."`
	Key        string           `json:"key,omitempty" doc:"Makes a retry safe: a repeat of an accepted proposal returns the first verdict."`
}

// A SubmittedWrite tells a text that was forgotten from an empty one.
type SubmittedWrite struct {
	Target string  `json:"target" doc:"ID or ID#SPAN."`
	Text   *string `json:"text,omitempty" doc:"Needed unless it deletes."`
	Delete bool    `json:"delete,omitempty"`
	Base   int     `json:"base,omitempty" doc:"The version that the text was made from. By default, the run's own last text, or else the version that it first had."`
}

// Taking names a work item, in a request and in its reply.
type Taking struct {
	WorkItem string `json:"workItem,omitempty" doc:"In a request, by default the next that is ready."`
}

// A Position is a place in the log.
type Position struct {
	Seq int64 `json:"seq" doc:"Refresh, and then wait after this."`
}
