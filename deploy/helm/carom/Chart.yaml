apiVersion: v2
name: carom
description: A cluster of Carom physics servers on a PostgreSQL database
type: application
version: 0.1.0
appVersion: 0.1.0
# The first version in which a preStop hook can sleep by default.
kubeVersion: ">=1.30.0-0"
