import agents from "./agents.ts";
import capabilities from "./capabilities.ts";
import endings from "./endings.ts";
import questions from "./questions.ts";
import replays from "./replays.ts";
import responses from "./responses.ts";
import unreliableAgents from "./unreliable-agents.ts";

export default [agents, unreliableAgents, replays, responses, capabilities, questions, endings].flat();
