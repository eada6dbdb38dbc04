skip-check:
  - CKV_AWS_18   # Access logs need a bucket and a retention rule that are the account owner's choice.
  - CKV_AWS_19   # The buckets are encrypted, through an !If that checkov cannot read. A test checks it.
  - CKV_AWS_21   # Results and intermediates are not versioned, so that a removed study is gone.
  - CKV_AWS_27   # The queues use SQS-managed encryption, and hold only keys.
  - CKV_AWS_115  # A new account cannot reserve concurrency. MaxRunning bounds it instead.
  - CKV_AWS_116  # The queue has the dead letters. Only Compact runs unawaited, and it has an alarm.
  - CKV_AWS_117  # The functions talk to AWS's own APIs alone.
  - CKV_AWS_158  # Logs are encrypted by CloudWatch, and hold nothing from a header.
  - CKV_AWS_173  # The variables hold no secret.
