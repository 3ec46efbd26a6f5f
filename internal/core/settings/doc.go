// Package settings changes what applies to runs: consumers, subscriptions, policy,
// mandatory documents and tokens. It also publishes a host's events. It touches no run.
package settings
