server:
  - !channel
    address: "127.0.0.1:50051"
    insecure-mode: true
authorization: {method: none}
monitoring: {enabled: false}
connections:
  - !sql-connection &sql
    connection-string: $database
storages:
  - !disk-storage &cas
    path: $storage
caches:
  - !lru-action-cache &action-cache
    storage: *cas
    max-cached-refs: 65536
    allow-updates: true
    cache-failed-actions: false
schedulers:
  - !sql-scheduler &scheduler
    sql: *sql
    storage: *cas
    action-cache: *action-cache
    property-set: !dynamic-property-set
      match-property-keys: [gpu-arch]
instances:
  - name: ""
    services:
      - !action-cache {cache: *action-cache}
      - !execution {scheduler: *scheduler}
      - !cas {storage: *cas}
      - !bytestream {storage: *cas}
thread-pool-size: 200
