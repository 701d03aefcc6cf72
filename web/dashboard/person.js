/** @import {Person} from './types.js' */

/**
 * Who is signed in. It is filled in before any page opens. The farm checks every right itself; this only hides what
 * would be refused.
 * @type {Person}
 */
export const person = {name: '', role: 'viewer'};

export const isAdmin = () => person.role === 'admin';
/** Whether this person can submit and download here. */
export const hasFiles = () => person.isGateway === true && person.role !== 'viewer';
