// Package adapter says what an adapter needs of a [Project] and a [Run], which may be on
// another machine. Its subpackages carry context to runners, and there is one for each
// delivery mode.
//
//   - [github.com/charter/charter/adapter/taskboundary]: the runner takes its input once.
//   - [github.com/charter/charter/adapter/pull]: it fetches context while it works.
//   - [github.com/charter/charter/adapter/betweenstep]: the host adds news before each model call.
//   - [github.com/charter/charter/adapter/resident]: the host keeps documents in a standing prompt.
//
// On these, [github.com/charter/charter/adapter/managed] builds a whole
// loop of a model and its tools. [github.com/charter/charter/adapter/guard]
// protects an agent that works with its host's file tools or shell.
// [github.com/charter/charter/adapter/otel] makes spans and metrics of a project's operations.
//
// An adapter uses only the public API and holds no freshness rule, so the same
// subscriptions and verdicts hold in every mode. The tests here show that, and
// [github.com/charter/charter/adapter/adaptertest] checks an adapter of
// your own.
package adapter
