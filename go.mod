module github.com/hotrepo/hotrepo

go 1.26.8
