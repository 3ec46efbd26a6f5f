// Package runview works out what one run has seen, what it relies on, and how the
// project differs from that. A [View] reads a ledger, and stages only the run's own
// knowledge. It decides no verdict, and builds no packet.
package runview
