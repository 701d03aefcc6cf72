// The messages of proto/farm.proto and proto/dashboard.proto, as Protobuf writes them in JSON: 64-bit numbers are
// strings, and a message that is not set is absent.

/** @typedef {{width: number, height: number}} Extent */
/** @typedef {{grid: Extent, tile: Extent}} Tiling */

/**
 * @typedef {object} JobStatus
 * @property {string} id
 * @property {string} name
 * @property {string} kind
 * @property {string} state Such as "JOB_STATE_RUNNING".
 * @property {number} priority
 * @property {string} submitted
 * @property {number} tasks
 * @property {number} ran
 * @property {number} cached
 * @property {number} progress
 * @property {number} secondsLeft
 * @property {string} note
 * @property {boolean} badInput
 * @property {boolean} fetched
 * @property {string} cpuClass
 * @property {number} starts
 */

/** @typedef {{jobs: JobStatus[], matches: number, counts: Record<string, number>, workers: number}} JobList */
/** @typedef {{frame: string, tiles: number, finishedTiles: number}} View */
/** @typedef {{label: string, tasks: number, ran: number, cached: number, seconds: number}} StageSummary */
/** @typedef {{label: string, tiling: Tiling, index: number}} FailedTile */
/** @typedef {{tiling: Tiling, madeBy: number[], seconds: number[], workers: string[], leased: number[]}} TileSheet */

/**
 * @typedef {object} JobDetail
 * @property {JobStatus} status
 * @property {StageSummary[]} stages
 * @property {number} viewCount
 * @property {number} view
 * @property {number} firstView
 * @property {View[]} views
 * @property {Extent} [size]
 * @property {TileSheet} [tiles]
 * @property {FailedTile} [failedTile]
 * @property {boolean} toneMapReplaced
 */

/** @typedef {{periodSeconds: number, tasks: number[]}} TaskHistory */
/** @typedef {{name: string, cpuClass: string, threads: number, memory: string}} WorkerProfile */
/** @typedef {{id: string, profile: WorkerProfile, state: string, leases: number, completed: string, failed: string}} WorkerStatus */
/** @typedef {{status: WorkerStatus, history: TaskHistory, job: string, jobName: string, stage: string, lastFailure: string}} WorkerDetail */
/** @typedef {{workers: WorkerDetail[], matches: number, connected: number, busy: number, threads: number, history: TaskHistory}} WorkerList */

/**
 * A piece of a page, which keeps its elements while what they show changes.
 * @template Data
 * @typedef {{element: Element, update: (data: Data) => void}} Part
 */

/**
 * @typedef {object} Page
 * @property {Element} element
 * @property {(signal: AbortSignal) => Promise<void>} refresh
 */

export {};
