// Package judge turns [Evidence] into a verdict and its remedy. [Decide] is a pure
// function, with one method for each status of docs/verdicts.md. It reads no store.
package judge
