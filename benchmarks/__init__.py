"""The measurements that docs/evaluation.md reports: `make bench` and `make evaluation`."""
