module peer

go 1.25.0

require (
	github.com/go-mysql-org/go-mysql v1.17.1
	github.com/goccy/go-json v0.10.6
	github.com/redis/go-redis/v9 v9.24.1
)
