import { AuthService } from "./access/auth.ts";
import { DiscoveryService } from "./access/discovery.ts";
import { IdempotencyService } from "./access/idempotency.ts";
import { LimitService } from "./access/limits.ts";
import { ScopeService } from "./access/scope.ts";
import { VersionService } from "./access/versions.ts";
import { AgentService } from "./agent/agent.ts";
import { OutputPacingService } from "./agent/output-pacing.ts";
import { ShellService } from "./agent/shell.ts";
import { ToolService } from "./agent/tools.ts";
import { EnvironmentAttachmentService } from "./environments/attachments.ts";
import { BuildService } from "./environments/builds.ts";
import { EnvironmentService } from "./environments/environments.ts";
import { ImportService } from "./environments/imports.ts";
import { SetupScriptService } from "./environments/setup.ts";
import { SourceFileService } from "./environments/sources.ts";
import { ToolchainService } from "./environments/toolchain.ts";
import { ErrorLogService } from "./error-log.ts";
import type { Extension } from "./extension.ts";
import { ArtifactService } from "./files/artifacts.ts";
import { UploadService } from "./files/uploads.ts";
import { WorkspaceService } from "./files/workspace.ts";
import { HarnessConfigService } from "./harnesses/configs.ts";
import { EtagService } from "./harnesses/etags.ts";
import { HarnessService } from "./harnesses/harnesses.ts";
import { ModelService } from "./harnesses/models.ts";
import { RetirementService } from "./harnesses/retirement.ts";
import { SkillService } from "./harnesses/skills.ts";
import { McpService } from "./mcp/mcp.ts";
import { createMemoryServices, type MemoryServices } from "./memories/services.ts";
import type { ServerOptions } from "./options.ts";
import { PluginDerivationService } from "./plugins/derivation.ts";
import { PluginExportService } from "./plugins/exports.ts";
import { PluginInstallService } from "./plugins/installs.ts";
import { PluginService } from "./plugins/plugins.ts";
import { PluginProcessService } from "./plugins/processes.ts";
import { BranchService } from "./sessions/branches.ts";
import { InputHistoryService } from "./sessions/history.ts";
import { SessionListingService } from "./sessions/listing.ts";
import { SessionService } from "./sessions/sessions.ts";
import { ShareService } from "./sessions/shares.ts";
import { TurnService } from "./sessions/turns.ts";
import { BudgetService } from "./tasks/budgets.ts";
import { EventService } from "./tasks/events.ts";
import { TaskInputService } from "./tasks/inputs.ts";
import { OutputService } from "./tasks/output.ts";
import { InputRequestService } from "./tasks/questions.ts";
import { TaskRequestService } from "./tasks/requests.ts";
import { ResponseService } from "./tasks/responses.ts";
import { ResumeService } from "./tasks/resumes.ts";
import { TaskRunnerService } from "./tasks/runner.ts";
import { TaskService } from "./tasks/tasks.ts";

/** The whole state and behaviour of one server. A service's constructor must not use the others. */
export class Services {
  readonly options: ServerOptions;
  readonly faults: ErrorLogService = new ErrorLogService();
  readonly auth: AuthService = new AuthService(this);
  readonly scope: ScopeService = new ScopeService();
  readonly versions: VersionService = new VersionService(this);
  readonly discovery: DiscoveryService = new DiscoveryService(this);
  readonly limits: LimitService = new LimitService(this);
  readonly idempotency: IdempotencyService = new IdempotencyService(this);

  readonly harnesses: HarnessService = new HarnessService(this);
  readonly configs: HarnessConfigService = new HarnessConfigService(this);
  readonly skills: SkillService = new SkillService(this);
  readonly models: ModelService = new ModelService(this);
  readonly etags: EtagService = new EtagService(this);
  readonly retirement: RetirementService = new RetirementService(this);

  readonly requests: TaskRequestService = new TaskRequestService(this);
  readonly inputs: TaskInputService = new TaskInputService(this);
  readonly tasks: TaskService = new TaskService(this);
  readonly runner: TaskRunnerService = new TaskRunnerService(this);
  readonly budgets: BudgetService = new BudgetService(this);
  readonly output: OutputService = new OutputService(this);
  readonly events: EventService = new EventService(this);
  readonly responses: ResponseService = new ResponseService(this);
  readonly questions: InputRequestService = new InputRequestService(this);
  readonly resumes: ResumeService = new ResumeService(this);

  readonly agent: AgentService = new AgentService(this);
  readonly pace: OutputPacingService = new OutputPacingService(this);
  readonly tools: ToolService = new ToolService(this);
  readonly shell: ShellService = new ShellService(this);

  readonly sessions: SessionService = new SessionService(this);
  readonly listing: SessionListingService = new SessionListingService(this);
  readonly turns: TurnService = new TurnService(this);
  readonly history: InputHistoryService = new InputHistoryService(this);
  readonly branches: BranchService = new BranchService(this);
  readonly shares: ShareService = new ShareService(this);

  readonly uploads: UploadService = new UploadService(this);
  readonly workspace: WorkspaceService = new WorkspaceService(this);
  readonly artifacts: ArtifactService = new ArtifactService(this);

  readonly memories: MemoryServices = createMemoryServices(this);

  readonly mcp: McpService = new McpService(this);
  readonly plugins: PluginService = new PluginService(this);
  readonly pluginInstalls: PluginInstallService = new PluginInstallService(this);
  readonly pluginDerivation: PluginDerivationService = new PluginDerivationService(this);
  readonly pluginExports: PluginExportService = new PluginExportService(this);
  readonly pluginProcesses: PluginProcessService = new PluginProcessService(this);

  readonly environments: EnvironmentService = new EnvironmentService(this);
  readonly sources: SourceFileService = new SourceFileService(this);
  readonly imports: ImportService = new ImportService(this);
  readonly builds: BuildService = new BuildService(this);
  readonly toolchain: ToolchainService = new ToolchainService(this);
  readonly setup: SetupScriptService = new SetupScriptService(this);
  readonly attachments: EnvironmentAttachmentService = new EnvironmentAttachmentService(this);

  /** The services that implement an optional chapter. */
  readonly extensions: Extension[] = [
    this.plugins,
    this.mcp,
    this.pluginProcesses,
    this.builds,
    this.attachments,
    this.memories.turns,
  ];

  constructor(options: ServerOptions) {
    this.options = options;
  }
}
