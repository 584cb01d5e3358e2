import exec from "k6/execution";
import http from "k6/http";

export const options = { discardResponseBodies: true, systemTags: [] };

const body = JSON.stringify({ message: "Errors are up on checkout. Find out why and file a ticket." });
const params = { headers: { "Content-Type": "application/json" } };

export default function () {
  if (http.post(__ENV.URL, body, params).status !== 200) exec.test.abort("the agent did not answer");
}
