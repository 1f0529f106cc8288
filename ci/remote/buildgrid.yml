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
    # By default a job waits up to 2 s to be seen, which is longer than most of a build's actions take.
    # A worker takes its next job as it ends one, so a job that found it busy need seldom be tried again.
    assigners:
      - !priority-age-assigner {interval: 0.3, jitter-factor: 0, failure-backoff: 30}
    proactive-fetch-to-capacity: true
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
