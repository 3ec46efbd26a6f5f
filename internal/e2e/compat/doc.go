// Package compat holds one small project as each format stored it, and tests
// that this release opens them all. Each folder of testdata has a SQLite file, a
// Postgres dump and an export. A folder that was released never changes.
//
// Before releasing a new format of the store or of the export, add its folder with
//
//	go test ./internal/e2e/compat -write
//
// which needs Postgres and pg_dump, and refuses to replace a folder that exists.
package compat
