' Starts regxl's Python through xlwings' DLL and calls it. xlwings is by Zoomer Analytics, under the BSD licence.
' What to run comes only from the user's own registry settings, never from a workbook or its directory.
' This is a class because a formula can call a standard module's functions, and so could pass one a command line.
Option Explicit

#If Win64 Then
Private Const DLL_NAME As String = "xlwings64-{{XLWINGS_VERSION}}.dll"
Private Declare PtrSafe Function XLPyDLLActivateAuto Lib "xlwings64-{{XLWINGS_VERSION}}.dll" (ByRef Result As Variant, Optional ByVal Config As String = "", Optional ByVal mode As Long = 1) As Long
#Else
Private Const DLL_NAME As String = "xlwings32-{{XLWINGS_VERSION}}.dll"
Private Declare PtrSafe Function XLPyDLLActivateAuto Lib "xlwings32-{{XLWINGS_VERSION}}.dll" (ByRef Result As Variant, Optional ByVal Config As String = "", Optional ByVal mode As Long = 1) As Long
#End If
Private Declare PtrSafe Function LoadLibrary Lib "kernel32" Alias "LoadLibraryA" (ByVal lpLibFileName As String) As LongPtr

Private Const FORMULA_PROTOCOL As Long = {{FORMULA_PROTOCOL}}
Private Const START_SERVER As Long = 1
Private Const STOP_SERVER As Long = -1
Private Const RETRY_DELAY_DAYS As Double = 1 / 1440
' With the cause before it, this must fit the 255 characters that a table shows beside its error.
Private Const NEXT_STEPS As String = " In a terminal, regxl doctor names the cause and what to ask IT for, and regxl compare FILE needs no macro."

Private server As Object
Private restartCount As Long
Private restartTag As String
Private lastAttemptTime As Date
Public StartFailure As String

' Returns the reply, or Empty if Python cannot start. If Python has exited, restarts it and retries once.
Public Function SendRequest(ByVal procedureName As String, ByRef arguments As Variant) As Variant
    Dim attempt As Long, reply As Variant, errorMessage As String
    For attempt = 1 To 2
        If server Is Nothing Then ConnectToServer
        If server Is Nothing Then Exit Function
        If TryCall(procedureName, arguments, reply, errorMessage) Then
            SendRequest = reply
            Exit Function
        End If
        Set server = Nothing
    Next attempt
    SendRequest = Array(0, 0, "Python did not respond. " & errorMessage)
End Function

' A failed start is cached for RETRY_DELAY_DAYS, so that each formula cell does not wait for another attempt.
Private Sub ConnectToServer()
    ' In days, as a Double: lastAttemptTime starts in 1899, more seconds ago than a Long holds.
    If StartFailure <> "" And Abs(Now - lastAttemptTime) < RETRY_DELAY_DAYS Then Exit Sub
#If Mac Then
    StartFailure = "regxl's formulas need Excel for Windows. On a Mac, use LibreOffice or the regxl command."
#Else
    StartFailure = TryStartPython()
#End If
    lastAttemptTime = Now
    If StartFailure <> "" Then Set server = Nothing
End Sub

' Returns "" on success, or the error message.
Private Function TryStartPython() As String
    Dim commandLine As String, reply As Variant, errorMessage As String, cause As String, unused As Variant
    On Error GoTo Blocked
    commandLine = GetSetting("regxl", "Bridge", "Command", "")
    If commandLine = "" Then
        TryStartPython = "regxl is not installed for this user. In a terminal, run: regxl install"
        Exit Function
    End If
    ' Loaded by its full path first, or the declaration above would search the current directory for it.
    If LoadLibrary(GetSetting("regxl", "Bridge", "Folder", "") & "\" & DLL_NAME) = 0 Then
        TryStartPython = "Excel could not load xlwings' DLL: regxl has moved, or a security policy blocks the DLL." & NEXT_STEPS
        Exit Function
    End If
    ' The add-in and a template share the server of one command line, so it is stopped only if it does not respond.
    If Not TryHandshake(commandLine & restartTag, reply, errorMessage) Then
        XLPyDLLActivateAuto unused, commandLine & restartTag, STOP_SERVER
        ' Another command line gets another class ID. COM may still have the dead server under the old one.
        restartCount = restartCount + 1
        restartTag = " " & CLng(Timer * 100) & "-" & restartCount
        If Not TryHandshake(commandLine & restartTag, reply, errorMessage) Then
            If InStr(errorMessage, "Could not create Python process") > 0 Then
                cause = "Windows would not let Excel start Python. A security policy may block Office's child processes."
            Else
                cause = "Python did not start."
            End If
            TryStartPython = cause & NEXT_STEPS & vbLf & errorMessage
            Exit Function
        End If
    End If
    If reply(0) = 0 Then TryStartPython = reply(2)
    Exit Function
Blocked:
    TryStartPython = "Excel could not call Windows. A security policy may block Win32 calls from macros." & NEXT_STEPS & vbLf & Err.Description
End Function

Private Function TryHandshake(ByVal commandLine As String, ByRef reply As Variant, ByRef errorMessage As String) As Boolean
    Dim activationResult As Variant
    If XLPyDLLActivateAuto(activationResult, commandLine, START_SERVER) <> 0 Then
        errorMessage = activationResult
    Else
        Set server = activationResult
        TryHandshake = TryCall("greet", Array(FORMULA_PROTOCOL), reply, errorMessage)
    End If
End Function

Private Function TryCall(ByVal procedureName As String, ByRef arguments As Variant, ByRef reply As Variant, ByRef errorMessage As String) As Boolean
    On Error GoTo Failed
    ' The parentheses pass by value. COM would marshal a ByRef argument to Python and back.
    reply = server.CallUDF("{{UDF_MODULE}}", (procedureName), (arguments))
    TryCall = True
    Exit Function
Failed:
    errorMessage = Err.Description
End Function
