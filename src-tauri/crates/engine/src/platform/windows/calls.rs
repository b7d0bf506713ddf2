//! The few system calls that none of our libraries wraps. This is the only unsafe code in Nodgate.

#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::null_mut;

use interprocess::os::windows::security_descriptor::{AsSecurityDescriptor, SecurityDescriptor};
use widestring::{U16CStr, U16CString};
use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, LocalFree, SetHandleInformation};
use windows_sys::Win32::Security::Authorization::ConvertSidToStringSidW;
use windows_sys::Win32::Security::{
    GetTokenInformation, SECURITY_ATTRIBUTES, TOKEN_QUERY, TOKEN_USER, TokenUser,
};
use windows_sys::Win32::Storage::FileSystem::{
    CreateDirectoryW, FILE_BASIC_INFO, FileBasicInfo, GetFileInformationByHandleEx,
};
use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, GenerateConsoleCtrlEvent};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

fn checked(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// The id of the account that this process runs as, such as `S-1-5-21-…`.
fn account() -> io::Result<String> {
    // Room for the structure and for the longest id, which follows it.
    let mut user = [0_u64; 16];
    let mut token = null_mut();
    let mut length = 0;
    let mut text = null_mut();
    // SAFETY: each call gets live places of the size that it is told, and each result is used only after
    // its call succeeded. The token is ours to close, and the text ours to free once it is copied.
    unsafe {
        checked(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token))?;
        let token = OwnedHandle::from_raw_handle(token);
        let place = user.as_mut_ptr().cast();
        let size = size_of_val(&user) as u32;
        checked(GetTokenInformation(token.as_raw_handle(), TokenUser, place, size, &mut length))?;
        checked(ConvertSidToStringSidW((*place.cast::<TOKEN_USER>()).User.Sid, &mut text))?;
        let id = U16CStr::from_ptr_str(text).to_string_lossy();
        LocalFree(text.cast());
        Ok(id)
    }
}

/// Full access for this account, and none for any other. `inheritance` is the entry's flags, in SDDL.
pub fn owner_only(inheritance: &str) -> io::Result<SecurityDescriptor> {
    let text = format!("D:P(A;{inheritance};FA;;;{})", account()?);
    SecurityDescriptor::deserialize(&U16CString::from_str_truncate(text))
}

pub fn create_folder(folder: &Path, access: &SecurityDescriptor) -> io::Result<()> {
    let folder = U16CString::from_os_str(folder).map_err(io::Error::other)?;
    let attributes = SECURITY_ATTRIBUTES {
        nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
        lpSecurityDescriptor: access.as_sd().cast_mut(),
        bInheritHandle: 0,
    };
    // SAFETY: the name ends in a zero, and it and the descriptor outlive the call, which only reads them.
    checked(unsafe { CreateDirectoryW(folder.as_ptr(), &attributes) })
}

/// In tenths of a microsecond, or 0 on a file system that keeps none, such as FAT.
pub fn change_time(file: &File) -> io::Result<i64> {
    let mut found = FILE_BASIC_INFO::default();
    let place = (&raw mut found).cast();
    let size = size_of::<FILE_BASIC_INFO>() as u32;
    // SAFETY: the handle is open, and the place has the type and the size that the class calls for.
    checked(unsafe { GetFileInformationByHandleEx(file.as_raw_handle(), FileBasicInfo, place, size) })?;
    Ok(found.ChangeTime)
}

/// Keeps this process's standard streams from its children, unless one is given them on purpose.
pub fn keep_streams() {
    for stream in [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        // SAFETY: only a flag changes. For a stream that is missing, the call fails and does nothing.
        unsafe { SetHandleInformation(stream, HANDLE_FLAG_INHERIT, 0) };
    }
}

/// Presses Ctrl+Break for a process group on this process's console.
pub fn interrupt(group: u32) -> io::Result<()> {
    // SAFETY: it takes only numbers.
    checked(unsafe { GenerateConsoleCtrlEvent(CTRL_BREAK_EVENT, group) })
}
