// Package agents puts Charter into the project settings of coding agents, takes
// it out again, and records when their hooks last ran.
package agents
