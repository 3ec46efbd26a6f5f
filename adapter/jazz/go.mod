// This folder holds no Go. As a module of its own it stays out of Charter's
// download, and ./... stays out of its node_modules.
module github.com/charter/charter/adapter/jazz

go 1.26.0
