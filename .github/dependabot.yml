version: 2
updates:
  - package-ecosystem: github-actions
    directory: /
    schedule: {interval: weekly}
    cooldown: {default-days: 7}
    groups:
      actions: {patterns: ["*"]}
  - package-ecosystem: docker
    directory: /
    schedule: {interval: weekly}
    cooldown: {default-days: 7}
  - package-ecosystem: pip
    directory: /requirements
    schedule: {interval: weekly}
    cooldown: {default-days: 7}
    groups:
      python: {patterns: ["*"]}
  - package-ecosystem: npm
    directory: /tests/node
    schedule: {interval: monthly}
    cooldown: {default-days: 7}
    groups:
      runners: {patterns: ["*"]}
