"""Small specs, written as one line for each operation."""

import re

INTEGER = {"type": "integer"}


def spec(lines, title="Sample", **extras):
    """A line is `METHOD /path id summary`. `extras` adds keys to the operation with that id."""
    paths = {}
    for line in lines.strip().splitlines():
        method, path, name, summary = line.split(maxsplit=3)
        in_path = [
            {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
            for name in re.findall(r"\{(.*?)\}", path)
        ]
        operation = {"operationId": name, "summary": summary, "responses": {}}
        operation |= extras.get(name, {})
        operation["parameters"] = in_path + operation.get("parameters", [])
        paths.setdefault(path, {})[method.lower()] = operation
    info = {"title": title, "version": "1"}
    servers = [{"url": "http://127.0.0.1:9/forge/v1"}]
    return {"openapi": "3.0.3", "info": info, "servers": servers, "paths": paths}


def body(*required, **properties):
    schema = {"type": "object", "properties": properties, "required": list(required)}
    return {"requestBody": {"content": {"application/json": {"schema": schema}}}}


def said(description, schema=INTEGER):
    return {**schema, "description": description}


LABEL_IDS = said("list of label ids", {"type": "array", "items": INTEGER})
FORGE = spec(
    """
    GET /issues listMyIssues List issues assigned to the authenticated user
    GET /repos/{owner}/{repo} getRepo Get a repository
    PATCH /repos/{owner}/{repo} editRepo Edit a repository
    GET /repos/{owner}/{repo}/issues listIssues List a repository's issues
    POST /repos/{owner}/{repo}/issues createIssue Create an issue
    GET /repos/{owner}/{repo}/issues/{index} getIssue Get an issue
    GET /repos/{owner}/{repo}/issues/comments listComments List all comments
    GET /repos/{owner}/{repo}/issues/{index}/labels listIssueLabels List an issue's labels
    POST /repos/{owner}/{repo}/issues/{index}/labels addIssueLabels Add labels to an issue
    GET /repos/{owner}/{repo}/labels listLabels List a repository's labels
    GET /repos/{owner}/{repo}/milestones listMilestones List milestones
    GET /repos/{owner}/{repo}/pages listPages List wiki pages
    GET /repos/{owner}/{repo}/contents/{path} getContents Get a file
    GET /repos/{owner}/{repo}/pulls listPulls List pull requests
    GET /orgs/{org}/labels listOrgLabels List an organization's labels
    GET /cronjobs listCronJobs Scheduled work
    GET /deploy_access_keys listKeys Credentials for servers
    GET /templates listTemplates List templates
    POST /checkout startPurchase Begin a checkout
    GET /teams listTeams List teams
    GET /teams/search searchTeams Search teams
    POST /teams/{team_id}/archive archiveTeam Archive a team
    """,
    title="Anvil Forge API",
    editRepo=body(visibility={"type": "string", "enum": ["private", "public"]}),
    createIssue=body(
        labels=LABEL_IDS,
        milestone=said("milestone id"),
        template=said("Text to start from", {"type": "string"}),
        client_id={"type": "string"},
    ),
    addIssueLabels=body(labels=LABEL_IDS),
    listIssues={
        "parameters": [
            {
                "name": "page",
                "in": "query",
                **said("The page number of the results", {"schema": INTEGER}),
            }
        ]
    },
)
