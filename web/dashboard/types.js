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
 * @property {string} owner
 * @property {string} file
 * @property {string[]} outputs
 * @property {string[]} needs
 * @property {string[]} after
 * @property {string} frames Such as "1-100x2".
 * @property {number} frameCount
 * @property {number} framesDone
 * @property {string} failedFrames
 * @property {string} started Zero if it has not.
 * @property {string} ended
 * @property {number} coreSeconds
 * @property {boolean} readOnly
 */

/** @typedef {{jobs: JobStatus[], matches: number, counts: Record<string, number>, workers: number, lostWorkers: number, owners: string[]}} JobList */
/** @typedef {{frame: string, tiles: number, finishedTiles: number, failure: string}} View */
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
/** @typedef {{name: string, cpuClass: string, threads: number, memory: string, tags: string[]}} WorkerProfile */
/** @typedef {{id: string, profile: WorkerProfile, state: string, leases: number, completed: string, failed: string, note: string, lost: string}} WorkerStatus */
/** @typedef {{status: WorkerStatus, history: TaskHistory, job: string, jobName: string, stage: string, lastFailure: string}} WorkerDetail */
/** @typedef {{workers: WorkerDetail[], matches: number, connected: number, lost: number, busy: number, threads: number, history: TaskHistory}} WorkerList */

// These are the gateway's own.

/** @typedef {{name: string, role: string, isGateway?: boolean, uploadBytes?: number, uploadFiles?: number, fingerprint?: string}} Person */
/** @typedef {{path: string, kind: string, own?: Record<string, any>, error?: string}} FoundJob */
/** @typedef {{jobs: FoundJob[], panoramas: string[]}} Contents */
/** @typedef {{upload?: string, earlier_job?: number, file?: string, set?: string[], preset?: string, name?: string, priority?: number}} JobOrder */
/** @typedef {Record<string, string>} Form What was typed or chosen, by the controls' keys. */
/** @typedef {{order: JobOrder, form?: Form}} JobRequest */

/**
 * @typedef {object} Results
 * @property {string} kind
 * @property {string} file
 * @property {string} name
 * @property {boolean} hasToneMapFile
 * @property {boolean} hasCompositor
 * @property {string[]} [passes]
 * @property {{samples: number, denoise: boolean}} [own]
 * @property {JobRequest} [request] If the gateway still has the job's files.
 */

/**
 * A piece of a page, which keeps its elements while what they show changes.
 * @template Data
 * @typedef {{element: Element, update: (data: Data) => void}} Part
 */

/**
 * @typedef {object} Page
 * @property {Element} element
 * @property {(signal: AbortSignal) => Promise<void>} refresh
 * @property {() => void} [close]
 */

export {};
