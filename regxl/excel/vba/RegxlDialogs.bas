' The dialogs of Compare models. Python supplies the proposal's text, and turns the selected ranges into a request.
Option Explicit
Option Private Module

' Returns the request that the user confirms or selects. Raises an error on Cancel.
' After its first row, a proposal has a row (role, sheet name, address) for each range.
Public Function ConfirmRequest(ByVal book As Workbook, ByRef proposal As Variant) As String
    Dim selectedAreas As New Collection, reply As Variant, request As String
    If proposal(1, 3) <> "" Then
        If AskYesNo(proposal(1, 1)) Then request = proposal(1, 3)
    ElseIf MsgBox(proposal(1, 1) & vbLf & vbLf & "Pick the ranges next.", vbOKCancel + vbInformation, "regxl") <> vbOK Then
        RaiseError "Cancelled."
    End If
    If request = "" Then
        PromptForRange book, "observed", "Select the observed values, with their header.", proposal, selectedAreas
        PromptForRange book, "model", "Select the predictions, one column a model, with their headers. Hold Ctrl for columns that are apart.", proposal, selectedAreas
        If AskYesNo("Do the rows have weights, such as exposure or volume?") Then
            PromptForRange book, "weights", "Select the weights, with their header.", proposal, selectedAreas
        End If
        reply = CallVersionedProcedure("picked", Array(ConvertToArray(selectedAreas)))
        request = reply(1, 1)
    End If
    ConfirmRequest = request
End Function

Private Function AskYesNo(ByVal prompt As String) As Boolean
    Dim response As Long
    response = MsgBox(prompt, vbYesNoCancel + vbQuestion, "regxl")
    If response = vbCancel Then RaiseError "Cancelled."
    AskYesNo = (response = vbYes)
End Function

Private Sub PromptForRange(ByVal book As Workbook, ByVal role As String, ByVal prompt As String, ByRef proposal As Variant, ByVal selectedAreas As Collection)
    ' Passed as an argument, since InputBox returns a Range, or False on Cancel, and no single assignment accepts both.
    AddAreas book, role, Application.InputBox(prompt, "regxl", FormatLocalAddress(book, role, proposal), Type:=8), selectedAreas
End Sub

Private Sub AddAreas(ByVal book As Workbook, ByVal role As String, ByRef response As Variant, ByVal selectedAreas As Collection)
    Dim area As Range
    If TypeName(response) <> "Range" Then RaiseError "Cancelled."
    If response.Worksheet.Parent.Name <> book.Name Then RaiseError "Pick ranges in " & book.Name & ", which gets the new sheet."
    For Each area In response.Areas
        selectedAreas.Add Array(role, area.Worksheet.Name, area.Address)
    Next area
End Sub

' Returns the proposed addresses for role in the user's language, reference style and list separator.
Private Function FormatLocalAddress(ByVal book As Workbook, ByVal role As String, ByRef proposal As Variant) As String
    Dim i As Long, localAddress As String
    For i = 2 To UBound(proposal, 1)
        If proposal(i, 1) = role Then
            If localAddress <> "" Then localAddress = localAddress & Application.International(xlListSeparator)
            localAddress = localAddress & book.Worksheets(proposal(i, 2)).Range(proposal(i, 3)).AddressLocal(True, True, Application.ReferenceStyle)
        End If
    Next i
    If Len(localAddress) <= 255 Then FormatLocalAddress = localAddress
End Function
