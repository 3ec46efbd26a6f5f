// Package lifecycle starts a run, carries it on in another, and ends it. It leaves
// packets to package packet, and completion to package submit.
package lifecycle
