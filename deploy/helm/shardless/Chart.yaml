apiVersion: v2
name: shardless
description: One seamless MMO world on as many machines as it needs
type: application
version: 0.2.0
appVersion: 0.2.0
# For the sleep action of a preStop hook.
kubeVersion: '>=1.30.0-0'
