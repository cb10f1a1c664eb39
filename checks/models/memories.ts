/** A tree of memories with records and their versions, and the grants of a second member if there is one. */
import { skipWithoutCapability } from "../../src/definition/gates.ts";
import type { Command, Model, Read } from "../../src/explore/model.ts";
import {
  createNonce,
  type Exchange,
  expect,
  markOptional,
  requireSuccess,
  type TargetClient,
  WITH_SECOND_API_KEY,
} from "../support/index.ts";
import { expectAncestors, expectPrivileges, type Privilege } from "../support/memories/memory-assertions.ts";
import { isErasureComplete, isUnsupported } from "../support/memories/record-assertions.ts";
import { getRecords, getRecordText } from "../support/memories/record-lookup.ts";
import { secondMemberProbe } from "../support/memories/second-member-probes.ts";
import { createGrant, requireGrantReplaced, type TestGrant } from "../support/memories/test-grant.ts";
import {
  createChildMemory,
  createRestrictedMemory,
  rootMemoryProbe,
  type TestMemory,
} from "../support/memories/test-memory.ts";
import { eraseRecords, rememberRecord, reviseRecord, type TestRecord } from "../support/memories/test-record.ts";
import { expectNotFoundStatus } from "./reads.ts";

/** At first, A and B are children of the root, and C is a child of A. */
const NODE_NAMES = ["A", "B", "C"] as const;
type NodeName = (typeof NODE_NAMES)[number] | "root";

interface RecordState extends TestRecord {
  /** The content of each version, oldest first. */
  versions: string[];
  /** `unknown` after an erasure that reported unreachable copies. */
  status: "active" | "forgotten" | "erased" | "unknown";
}

interface TreeNode {
  memory: TestMemory;
  parent?: TreeNode;
  isRestricted: boolean;
  isDeleted?: true;
  grant?: TestGrant & { privileges: Privilege[] };
  /** The latest one written here. */
  record?: RecordState;
}

interface State {
  nodes: Record<NodeName, TreeNode>;
  secondMember: { principal: string } | undefined;
  keepsVersions: boolean;
}

/** `node` and its ancestors, nearest first. */
function listLineage(node: TreeNode): TreeNode[] {
  return [node, ...(node.parent ? listLineage(node.parent) : [])];
}

function isDeleted(node: TreeNode): boolean {
  return listLineage(node).some((member) => member.isDeleted);
}

function computePrivileges({ grant, parent, isRestricted }: TreeNode): Privilege[] {
  return [...new Set([...(grant?.privileges ?? []), ...(parent && !isRestricted ? computePrivileges(parent) : [])])];
}

function buildNodeCommand(
  name: string,
  nodeName: NodeName,
  isEnabled: (node: TreeNode, state: State) => unknown,
  execute: (server: TargetClient, node: TreeNode, state: State) => Promise<Exchange>,
): Command<State> {
  return {
    name,
    isEnabled: (state) => !isDeleted(state.nodes[nodeName]) && Boolean(isEnabled(state.nodes[nodeName], state)),
    execute: (server, state) => execute(server, state.nodes[nodeName], state),
  };
}

/** Whether a write took effect. A provider may lack the operation, or be consolidating. */
function isApplied(write: Exchange, requirementId: string): boolean {
  return !isUnsupported(write) && write.errorCode !== "memory_busy" && requireSuccess(write, requirementId).ok;
}

/** Sends every field, since the text does not say what becomes of an omitted one. */
async function updateNode(
  server: TargetClient,
  node: TreeNode,
  changes: Partial<TreeNode>,
  requirementId: string,
): Promise<Exchange> {
  const { memory, parent, isRestricted } = { ...node, ...changes };
  const { name, description } = memory.created.requestJson.value as Record<string, unknown>;
  const updated = await server.put(memory.path, {
    name,
    description,
    parent_id: parent?.memory.id,
    restricted: isRestricted,
  });
  if (isApplied(updated, requirementId)) Object.assign(node, changes);
  return updated;
}

function buildMoveCommand(name: NodeName, parentName: NodeName): Command<State> {
  const isEnabled = (node: TreeNode, { nodes: { [parentName]: parent } }: State): boolean =>
    node.parent !== parent && !isDeleted(parent) && !listLineage(parent).includes(node);
  return buildNodeCommand(`move ${name} under ${parentName}`, name, isEnabled, (server, node, { nodes }) =>
    updateNode(server, node, { parent: nodes[parentName] }, "memories.move"),
  );
}

function buildRestrictCommand(name: NodeName, isRestricted: boolean): Command<State> {
  return buildNodeCommand(
    `${isRestricted ? "restrict" : "unrestrict"} ${name}`,
    name,
    (node) => node.isRestricted !== isRestricted,
    (server, node) => updateNode(server, node, { isRestricted }, "memories.update"),
  );
}

function buildGrantCommand(name: NodeName, ...privileges: Privilege[]): Command<State> {
  return buildNodeCommand(
    `grant ${privileges.join(" and ")} on ${name}`,
    name,
    (_, { secondMember }) => secondMember,
    async (server, node, { secondMember }) => {
      const member = secondMember as { principal: string };
      const grant = await createGrant(server, node.memory, member, ...privileges);
      if (node.grant) await requireGrantReplaced(server, node.memory, member, ...privileges);
      node.grant = { ...grant, privileges };
      return grant.created;
    },
  );
}

function buildRevokeCommand(name: NodeName): Command<State> {
  return buildNodeCommand(
    `revoke the grant on ${name}`,
    name,
    ({ grant }) => grant,
    async (server, node) => {
      const { path } = node.grant as TestGrant;
      node.grant = undefined;
      return requireSuccess(await server.delete(path), "memories.grant-revoke");
    },
  );
}

function buildRememberCommand(name: NodeName): Command<State> {
  return buildNodeCommand(
    `remember a record in ${name}`,
    name,
    ({ record }) => record?.status !== "active",
    async (server, node) => {
      const content = createNonce();
      node.record = {
        ...(await rememberRecord(server, node.memory, { content })),
        versions: [content],
        status: "active",
      };
      return node.record.written;
    },
  );
}

function buildRecordCommands(
  verb: string,
  statuses: RecordState["status"][],
  execute: (server: TargetClient, record: RecordState, memory: TestMemory) => Promise<Exchange>,
): Command<State>[] {
  return NODE_NAMES.map((name) =>
    buildNodeCommand(
      `${verb} the record in ${name}`,
      name,
      ({ record }) => record && statuses.includes(record.status),
      (server, { record, memory }) => execute(server, record as RecordState, memory),
    ),
  );
}

const reviseCommands = buildRecordCommands("revise", ["active"], async (server, record) => {
  const content = createNonce();
  const revised = await reviseRecord(server, record, { content });
  if (isApplied(revised, "memories.revise")) record.versions = [...record.versions, content];
  return revised;
});

const forgetCommands = buildRecordCommands("forget", ["active"], async (server, record) => {
  const forgotten = await server.delete(record.path);
  if (isApplied(forgotten, "memories.forget")) record.status = "forgotten";
  return forgotten;
});

const eraseCommands = buildRecordCommands("erase", ["active", "forgotten"], async (server, record, memory) => {
  const erased = await eraseRecords(server, memory, record.id);
  if (isApplied(erased, "memories.erase")) record.status = isErasureComplete(erased) ? "erased" : "unknown";
  return erased;
});

const deleteCommand = buildNodeCommand(
  "delete A",
  "A",
  () => true,
  async (server, node) => {
    const deleted = await server.delete(node.memory.path);
    if (isApplied(deleted, "memories.delete")) node.isDeleted = true;
    return deleted;
  },
);

function listRecordReads({ memory, record }: TreeNode, { keepsVersions }: State, mayRead: boolean): Read[] {
  if (!record || record.status === "unknown") return [];
  const { path, versions, status } = record;
  const historyPaths = keepsVersions ? [`${path}/history`] : [];
  if (status === "erased") {
    const expectErased = (read: Exchange): void => {
      for (const content of versions) expect(read).notToLeakText(content, "no content of an erased record");
    };
    return [path, ...historyPaths].map((readPath) => ({
      path: readPath,
      verify: { "memories.erase-unreadable": expectErased },
    }));
  }
  const expectHistory = (history: Exchange): void => {
    // A provider may add versions that repeat the content, and forgetting may add one.
    const texts = new Set(getRecords(history).map((version) => getRecordText(version).string ?? ""));
    expect(history).toHaveStatus(200);
    expect(
      history.deriveValue(
        "its words",
        [...texts].filter((text) => versions.includes(text)),
      ),
    ).toEqual(versions);
  };
  const historyReads = historyPaths.map((historyPath) => ({
    path: historyPath,
    verify: { "memories.history": expectHistory },
  }));
  if (status === "forgotten") {
    const expectUnlisted = (listing: Exchange): unknown =>
      expect(listing.getField("data").findItem("id", record.id)).toBeUndefined();
    return [
      { path: `${memory.path}/records`, verify: { "memories.forget-leaves-reads": expectUnlisted } },
      ...historyReads,
    ];
  }
  const expectCurrent = (read: Exchange): void => {
    expect(read).toHaveStatus(200);
    expect(getRecordText(read)).toContain(versions.at(-1));
  };
  const verify = { "memories.record-get": expectCurrent };
  return [{ path, verify }, ...historyReads, ...(mayRead ? [{ path, verify, ...WITH_SECOND_API_KEY }] : [])];
}

function listSecondMemberReads(node: TreeNode): Read[] {
  const privileges = computePrivileges(node);
  const { memory, record } = node;
  const verify: Read["verify"] =
    privileges.length > 0
      ? { "memories.grants-inherited": (read) => expectPrivileges(read, privileges) }
      : { "memories.no-grant-no-access": expectNotFoundStatus };
  const paths = [memory.path, ...(record && privileges.length === 0 ? [record.path] : [])];
  return paths.map((path) => ({ path, verify, ...WITH_SECOND_API_KEY }));
}

function listNodeReads(node: TreeNode, state: State): Read[] {
  const { path } = node.memory;
  if (isDeleted(node)) return [{ path, verify: { "memories.delete-takes-descendants": expectNotFoundStatus } }];
  const [root, ...intermediates] = listLineage(node)
    .slice(1)
    .reverse()
    .map(({ memory }) => memory);
  const expectPosition = (read: Exchange): void => {
    expect(read).toHaveStatus(200);
    expectAncestors(read, root as TestMemory, ...intermediates);
  };
  return [
    { path, verify: { "memories.move": expectPosition } },
    ...listRecordReads(node, state, computePrivileges(node).length > 0),
    ...(state.secondMember ? listSecondMemberReads(node) : []),
  ];
}

const DEPENDENCIES = { rootMemory: rootMemoryProbe, secondMember: markOptional(secondMemberProbe) };

export const MEMORY_MODEL: Model<State, typeof DEPENDENCIES> = {
  id: "ME-750",
  title:
    "Generated sequences of moves, grants and record writes leave each member the access and versions that they imply",
  requirementIds: [
    "memories.move",
    "memories.grants-inherited",
    "memories.no-grant-no-access",
    "memories.record-get",
    "memories.history",
    "memories.forget-leaves-reads",
    "memories.erase-unreadable",
    "memories.delete-takes-descendants",
  ],
  reads: DEPENDENCIES,
  notApplicableIf: skipWithoutCapability("memories"),
  async createState(server, { rootMemory, secondMember }) {
    // Restricted, so that no group or role gives the second member access.
    const root = { memory: await createRestrictedMemory(server, rootMemory, "explored"), isRestricted: true };
    const createNode = async (parent: TreeNode, label: string): Promise<TreeNode> => ({
      memory: await createChildMemory(server, parent.memory, label),
      parent,
      isRestricted: false,
    });
    const [A, B] = [await createNode(root, "a"), await createNode(root, "b")];
    const nodes = { root, A, B, C: await createNode(A, "c") };
    return { nodes, secondMember, keepsVersions: rootMemory.provider.keepsVersions };
  },
  commands: [
    NODE_NAMES.flatMap((name) => (["root", ...NODE_NAMES] as const).map((parent) => buildMoveCommand(name, parent))),
    NODE_NAMES.flatMap((name) => [buildRestrictCommand(name, true), buildRestrictCommand(name, false)]),
    (["root", ...NODE_NAMES] as const).flatMap((name) => [
      buildGrantCommand(name, "read"),
      buildGrantCommand(name, "read", "write"),
    ]),
    (["root", ...NODE_NAMES] as const).map(buildRevokeCommand),
    NODE_NAMES.map(buildRememberCommand),
    reviseCommands,
    [...forgetCommands, ...eraseCommands],
  ],
  finalCommand: deleteCommand,
  listReads: (state) => NODE_NAMES.flatMap((name) => listNodeReads(state.nodes[name], state)),
};
