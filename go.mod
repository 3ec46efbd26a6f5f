module github.com/charter/charter

go 1.26.8
