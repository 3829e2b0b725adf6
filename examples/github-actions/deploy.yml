# For a CDK app that has stackmend among its dev dependencies. Copy it to .github/workflows/, set the repository
# variable DEPLOY_ROLE_ARN, and put in your own region and stack. The role needs the permissions of check and wait too.
name: Deploy

on:
  push:
    branches: [main]

# A deployment is never cancelled halfway, and the next one waits for the repairs.
concurrency:
  group: deploy
  cancel-in-progress: false

permissions:
  contents: read
  id-token: write

env:
  AWS_REGION: us-east-1
  STACK: web

jobs:
  deploy:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: npm ci
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.DEPLOY_ROLE_ARN }}
          aws-region: ${{ env.AWS_REGION }}
      - run: npx cdk synth --quiet

      - name: Check that the update can be rolled back
        run: npx --no-install stackmend check cdk.out --deployed --strict --format github

      - name: Deploy
        id: deploy
        run: npx cdk deploy "$STACK" --app cdk.out --require-approval never

      # After a failed deployment too: a rollback is what leaves things wrong.
      - name: Wait for repairs
        if: ${{ !cancelled() && steps.deploy.outcome != 'skipped' }}
        run: npx --no-install stackmend wait "$STACK" --timeout 45m
