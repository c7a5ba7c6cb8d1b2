' The ribbon's commands. Python analyses and renders; this module prompts, reads cells and inserts the rendered sheet.
Option Explicit
Option Private Module

' Returns the message to show, or "" if the command added a sheet or opened a workbook.
' CompareUnasked accepts the proposal without a prompt, for the self-test.
Public Function RegxlCommand(ByVal commandName As String) As String
    Dim previousCancelKey As Long, previousDisplayAlerts As Boolean
    On Error GoTo Failed
    previousDisplayAlerts = Application.DisplayAlerts
    previousCancelKey = Application.EnableCancelKey
    ' Esc would stop the macro between making a temporary file and deleting it.
    Application.EnableCancelKey = xlDisabled
    ClearStartFailure
    ShowProgress "working"
    Select Case commandName
        Case "Compare": CompareModels True
        Case "CompareUnasked": CompareModels False
        Case "Refresh": RefreshComparison
        Case "Export": RegxlCommand = ExportCopy()
        Case "Examples": OpenTemplate False
        Case "Help": OpenTemplate True
        Case "Setup": RegxlCommand = BuildSetupReport()
        Case Else: RaiseError "There is no command " & commandName & "."
    End Select
Finish:
    On Error Resume Next
    Application.EnableCancelKey = previousCancelKey
    Application.DisplayAlerts = previousDisplayAlerts
    Application.StatusBar = False
    Exit Function
Failed:
    RegxlCommand = Err.Description & vbLf & vbLf & "Nothing was changed."
    Resume Finish
End Function

Private Sub ShowProgress(ByVal activity As String)
    Application.StatusBar = "regxl: " & activity & "..."
End Sub

' The proposal's first row has the prompt, is_settled (no other sheet is needed), the request,
' and needs_setup (the request gives a Setup sheet, on which the user confirms it).
Private Sub CompareModels(ByVal shouldConfirm As Boolean)
    Dim book As Workbook, proposal As Variant, packedSheets As New Collection
    Set book = GetWritableWorkbook()
    If ActiveCell Is Nothing Then RaiseError "Click a cell in your data."
    ShowProgress "looking at the data"
    packedSheets.Add PackSheet(book.ActiveSheet, ActiveCell.Row, ActiveCell.Column)
    proposal = CallVersionedProcedure("propose", Array(ConvertToArray(packedSheets), ActiveCell.Row, ActiveCell.Column))
    If Not proposal(1, 2) Then
        AddOtherSheets book, packedSheets
        If packedSheets.Count > 1 Then proposal = CallVersionedProcedure("propose", Array(ConvertToArray(packedSheets), ActiveCell.Row, ActiveCell.Column))
    End If
    If shouldConfirm And Not proposal(1, 4) Then
        AddComparison book, ConfirmRequest(book, proposal)
    Else
        If proposal(1, 3) = "" Then RaiseError proposal(1, 1)
        AddComparison book, proposal(1, 3)
    End If
End Sub

Private Sub AddOtherSheets(ByVal book As Workbook, ByVal packedSheets As Collection)
    Dim sheet As Worksheet
    For Each sheet In book.Worksheets
        If sheet.Visible = xlSheetVisible And sheet.Name <> book.ActiveSheet.Name Then
            ShowProgress "looking at " & sheet.Name
            ' A sheet that is too large to read must not stop the user from picking ranges.
            On Error Resume Next
            packedSheets.Add PackSheet(sheet, 1, 1)
            On Error GoTo 0
        End If
    Next sheet
End Sub

Private Sub RefreshComparison()
    Dim book As Workbook, sheet As Worksheet, definedNames As Variant, reply As Variant
    Set book = GetWritableWorkbook()
    Set sheet = book.ActiveSheet
    definedNames = ListDefinedNames(sheet)
    reply = CallVersionedProcedure("cells_to_recall", Array(definedNames))
    reply = CallVersionedProcedure("recall", Array(PackArea(sheet.Range(reply(1, 1))), definedNames))
    AddComparison book, reply(1, 1)
End Sub

' Returns the active workbook. Raises an error if a sheet cannot be added to it safely.
Private Function GetWritableWorkbook() As Workbook
    Dim book As Workbook
    Set book = Application.ActiveWorkbook
    If book Is Nothing Then RaiseError "Open a workbook, enable editing if Excel offers to, and click in your data."
    If TypeName(book.ActiveSheet) <> "Worksheet" Then RaiseError "Go to a worksheet, not a chart sheet, and click in your data."
    If book.ProtectStructure Then RaiseError "This workbook's structure is protected, so it cannot take a new sheet. Turn off Review > Protect Workbook."
    If book.Excel8CompatibilityMode Then RaiseError "This workbook is in compatibility mode (.xls), so it cannot take the new sheet. Save it as .xlsx, then close and reopen it."
    If Not CanSaveAllSheets(book) Then RaiseError book.Name & " is not in a workbook format, so saving it with a new sheet could overwrite your data. " & _
        "Use File > Save As to save it as an Excel Workbook (.xlsx), then try again."
    Set GetWritableWorkbook = book
End Function

' A text format saves only the active sheet. A workbook without a path asks for its format when it is saved.
Private Function CanSaveAllSheets(ByVal book As Workbook) As Boolean
    ' XlFileFormat by number, since Excel 2010 lacks some of the names: .xlsb, .xlsx, .xlsm, .xltm, .xltx, .xls, .ods, strict .xlsx.
    Select Case book.FileFormat
        Case 50, 51, 52, 53, 54, 56, 60, 61: CanSaveAllSheets = True
        Case Else: CanSaveAllSheets = (book.Path = "")
    End Select
End Function

' requiredSheets has a row for each source sheet: its name and the last column to read.
Private Sub AddComparison(ByVal book As Workbook, ByVal request As String)
    Dim requiredSheets As Variant, packedSheets() As Variant, rendered As Variant, i As Long
    requiredSheets = CallVersionedProcedure("needed", Array(request, ListSheetNames(book)))
    ReDim packedSheets(0 To UBound(requiredSheets, 1) - 1)
    For i = 1 To UBound(requiredSheets, 1)
        ShowProgress "reading " & requiredSheets(i, 1)
        packedSheets(i - 1) = PackSheet(book.Worksheets(requiredSheets(i, 1)), 1, requiredSheets(i, 2))
    Next i
    ShowProgress "scoring the models"
    rendered = CallVersionedProcedure("build", Array(request, packedSheets, ListSheetNames(book)))
    ShowProgress "adding the sheet"
    DeleteTemporaryFile rendered(1, 2), TryInsertSheet(book, rendered)
End Sub

' Returns "" on success. Otherwise restores book and returns the error message.
' The first row of rendered has the file path and the sheet name; the other rows are names and formulas, in order.
Private Function TryInsertSheet(ByVal book As Workbook, ByRef rendered As Variant) As String
    Dim renderedBook As Workbook, addedSheet As Worksheet, previousSheet As Object, i As Long, sheetCount As Long
    Dim previousScreenUpdating As Boolean, previousEnableEvents As Boolean, previousDisplayAlerts As Boolean, wasSaved As Boolean, errorMessage As String
    previousScreenUpdating = Application.ScreenUpdating
    previousEnableEvents = Application.EnableEvents
    previousDisplayAlerts = Application.DisplayAlerts
    wasSaved = book.Saved
    sheetCount = book.Sheets.Count
    Set previousSheet = book.ActiveSheet
    On Error GoTo Failed
    Application.ScreenUpdating = False
    Application.EnableEvents = False
    Application.DisplayAlerts = False
    Set renderedBook = Application.Workbooks.Open(Filename:=rendered(1, 2), UpdateLinks:=0, ReadOnly:=True, AddToMru:=False)
    renderedBook.Worksheets(1).Copy After:=FindLastVisibleSheet(book)
    Set addedSheet = book.Worksheets(rendered(1, 3))
    ' Formula and FormulaArray mean the same with or without dynamic arrays, and are English A1 in every locale.
    ' FormulaArray takes at most 255 characters.
    For i = 2 To UBound(rendered, 1)
        Select Case rendered(i, 1)
            Case "name": addedSheet.Names.Add Name:=rendered(i, 2), RefersTo:=rendered(i, 3)
            Case "formula": addedSheet.Range(rendered(i, 2)).Formula = rendered(i, 3)
            Case "array": addedSheet.Range(rendered(i, 2)).FormulaArray = rendered(i, 3)
        End Select
    Next i
    addedSheet.Calculate
Finish:
    On Error Resume Next
    If Not renderedBook Is Nothing Then renderedBook.Close SaveChanges:=False
    book.Activate
    If errorMessage = "" Then
        addedSheet.Activate
    Else
        If book.Sheets.Count > sheetCount Then book.Worksheets(rendered(1, 3)).Delete
        previousSheet.Activate
        book.Saved = wasSaved
    End If
    Application.DisplayAlerts = previousDisplayAlerts
    Application.EnableEvents = previousEnableEvents
    Application.ScreenUpdating = previousScreenUpdating
    TryInsertSheet = errorMessage
    Exit Function
Failed:
    errorMessage = "Excel could not add the sheet. " & Err.Description
    Resume Finish
End Function

' Opens a new, unsaved workbook from the template, so that the temporary file can be deleted.
Private Sub OpenTemplate(ByVal showReference As Boolean)
    Dim templateInfo As Variant, book As Workbook, errorMessage As String
    templateInfo = CallPython("template", Array())
    On Error Resume Next
    Set book = Application.Workbooks.Add(templateInfo(1, 1))
    If book Is Nothing Then errorMessage = "Excel could not open the examples. " & Err.Description
    On Error GoTo 0
    DeleteTemporaryFile templateInfo(1, 1), errorMessage
    If showReference Then book.Worksheets(templateInfo(1, 2)).Activate
End Sub

' Deletes filePath, then raises errorMessage unless it is empty.
Public Sub DeleteTemporaryFile(ByVal filePath As String, ByVal errorMessage As String)
    ' A file that cannot be deleted must not turn a finished sheet into "nothing was changed".
    On Error Resume Next
    CallPython "discard", Array(filePath)
    On Error GoTo 0
    If errorMessage <> "" Then RaiseError errorMessage
End Sub

Private Function BuildSetupReport() As String
    Dim report As Variant
    report = CallPython("report_setup", Array(Application.ThisWorkbook.FullName, Application.Version, REG_MAE(Array(1#, -5#))))
    BuildSetupReport = report(1, 1)
End Function
